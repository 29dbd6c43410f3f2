% The most steps that a Collatz sequence from 1..N takes: an integer loop.
size(100000).
steps(N,K,R) :-
    ( N =:= 1 -> R = K ; K1 is K+1, ( N mod 2 =:= 0 -> M is N//2 ; M is 3*N+1 ), steps(M,K1,R) ).
longest(N,B,R) :- ( N =:= 0 -> R = B ; steps(N,0,S), B1 is max(B,S), M is N-1, longest(M,B1,R) ).
result(N,R) :- longest(N,0,R).
