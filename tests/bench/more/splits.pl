% Append run backwards: every way to cut a list of N items in three.
size(5000).
upto(A,B,L) :- ( A > B -> L = [] ; L = [A|T], A1 is A+1, upto(A1,B,T) ).
app([],Y,Y).
app([X|T],Y,[X|R]) :- app(T,Y,R).
cut(L) :- app(_,M,L), app(_,_,M).
result(N,C) :- upto(1,N,L), count(cut(L),C).
