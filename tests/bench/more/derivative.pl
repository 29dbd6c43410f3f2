% The seventh derivative of N expressions, each evaluated modulo a prime.
size(100).
d(x,n(1)).
d(n(_),n(0)).
d(U+V,DU+DV) :- d(U,DU), d(V,DV).
d(U*V,DU*V+U*DV) :- d(U,DU), d(V,DV).
d(exp(U),DU*exp(U)) :- d(U,DU).
times(K,E,R) :- ( K =:= 0 -> R = E ; d(E,D), K1 is K-1, times(K1,D,R) ).
value(x,3).
value(n(N),N).
value(U+V,R) :- value(U,A), value(V,B), R is (A+B) mod 1000003.
value(U*V,R) :- value(U,A), value(V,B), R is A*B mod 1000003.
value(exp(U),R) :- value(U,A), R is A+1.
total(N,S,R) :- ( N =:= 0 -> R = S ; times(7,(x+n(N))*exp(x*x),E), value(E,V), S1 is S+V, N1 is N-1, total(N1,S1,R) ).
result(N,R) :- total(N,0,R).
