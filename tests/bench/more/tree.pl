% N pseudo-random keys put in a binary search tree; the sum of their depths.
size(300000).
insert(leaf,X,node(leaf,X,leaf)).
insert(node(L,Y,R),X,T) :-
    ( X < Y -> T = node(L1,Y,R), insert(L,X,L1) ; X > Y -> T = node(L,Y,R1), insert(R,X,R1) ; T = node(L,Y,R) ).
build(N,S,T,R) :-
    ( N =:= 0 -> R = T ; X is S*48271 mod 2147483647, K is X mod 1000000, insert(T,K,T1), N1 is N-1, build(N1,X,T1,R) ).
depths(leaf,_,0).
depths(node(L,_,R),D,S) :- D1 is D+1, depths(L,D1,A), depths(R,D1,B), S is A+D+B.
result(N,S) :- build(N,42,leaf,T), depths(T,1,S).
