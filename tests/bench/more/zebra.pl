% The zebra puzzle, solved N times: unification of partly bound terms.
size(500).
has([X|_],X).
has([_|T],X) :- has(T,X).
pair([X,Y|_],X,Y).
pair([_|T],X,Y) :- pair(T,X,Y).
next(L,X,Y) :- ( pair(L,X,Y) ; pair(L,Y,X) ).
street(S) :- S = [h(_,norwegian,_,_,_),_,h(_,_,_,milk,_),_,_],
    has(S,h(red,english,_,_,_)), has(S,h(_,spanish,dog,_,_)), has(S,h(green,_,_,coffee,_)),
    has(S,h(_,ukrainian,_,tea,_)), pair(S,h(ivory,_,_,_,_),h(green,_,_,_,_)),
    has(S,h(_,_,snails,_,winston)), has(S,h(yellow,_,_,_,kools)),
    next(S,h(_,_,_,_,chesterfield),h(_,_,fox,_,_)), next(S,h(_,_,_,_,kools),h(_,_,horse,_,_)),
    has(S,h(_,_,_,juice,lucky)), has(S,h(_,japanese,_,_,parliament)),
    next(S,h(_,norwegian,_,_,_),h(blue,_,_,_,_)), has(S,h(_,_,zebra,_,_)), has(S,h(_,_,_,water,_)).
solved(N) :- between(1,N,_), street(_).
result(N,C) :- count(solved(N),C).
