% A parser of an ambiguous text of 2N tokens.
size(13).
text(leaf,Rest,Rest).
text(node(L,R),Rest,[0|T]) :- text(L,[0|M],T), text(R,Rest,M).
zeros(N,L) :- ( N =:= 0 -> L = [] ; L = [0|T], M is N-1, zeros(M,T) ).
result(N,C) :- M is 2*N, zeros(M,L), count(text(_,[],L),C).
