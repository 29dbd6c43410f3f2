% Closed lambda terms with N inner nodes that have a simple type: partly bound terms and the occurs check.
size(9).
lookup([S|_],T,I,I) :- unify_with_occurs_check(S,T).
lookup([_|C],T,I,R) :- J is I+1, lookup(C,T,J,R).
typed(C,T,N,v(I),N) :- lookup(C,T,0,I).
typed(C,(A->B),N,l(Body),Left) :- N > 0, M is N-1, typed([A|C],B,M,Body,Left).
typed(C,B,N,a(F,X),Left) :- N > 0, K is N-1, typed(C,(A->B),K,F,M), typed(C,A,M,X,Left).
result(N,C) :- count(typed([],_,N,_,0),C).
