% The set of N answers that come in no order.
size(1000000).
item(N,X) :- between(1,N,I), X is I*48271 mod 2147483647.
hash([],H,H).
hash([X|T],H,R) :- H1 is (H*31+X) mod 1000000007, hash(T,H1,R).
result(N,H) :- setof(X,item(N,X),L), hash(L,0,H).
