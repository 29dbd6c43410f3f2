% SEND + MORE = MONEY by trying every choice of digits, N times.
size(3).
sel([X|T],X,T).
sel([H|T],X,[H|R]) :- sel(T,X,R).
money(S,E,N,D,M,O,R,Y) :- sel([0,1,2,3,4,5,6,7,8,9],S,L1), S > 0, sel(L1,M,L2), M > 0, sel(L2,E,L3),
    sel(L3,N,L4), sel(L4,D,L5), sel(L5,O,L6), sel(L6,R,L7), sel(L7,Y,_),
    1000*(S+M)+100*(E+O)+10*(N+R)+D+E =:= 10000*M+1000*O+100*N+10*E+Y.
solved(N) :- between(1,N,_), money(_,_,_,_,_,_,_,_).
result(N,C) :- count(solved(N),C).
