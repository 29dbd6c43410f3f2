:- use_module(library(assoc)).

key(I, K) :- K is I*7919 mod 1000000007.

fill(M, 0, M) :- !.
fill(M0, I, M) :- key(I, K), put_assoc(K, M0, I, M1), J is I-1, fill(M1, J, M).

add(_, 0, Sum, Sum) :- !.
add(M, I, Sum0, Sum) :- key(I, K), get_assoc(K, M, V), Sum1 is Sum0+V, J is I-1, add(M, J, Sum1, Sum).

main :- empty_assoc(E), fill(E, 1000000, M), add(M, 1000000, 0, Sum), print(Sum), nl.
