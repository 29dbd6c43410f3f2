% All that point 0 reaches in the graph of the file given. Prints their number, and the seconds without loading.
:- dynamic edge/2.
:- table reach/1.
reach(Y) :- edge(0,Y).
reach(Z) :- reach(Y), edge(Y,Z).
load(In) :- read(In,Fact), ( Fact == end_of_file -> true ; assertz(Fact), load(In) ).
main :- current_prolog_flag(argv,[File]), open(File,read,In), load(In), forall(edge(0,_),true),
    statistics(cputime,Start), aggregate_all(count,reach(_),N), statistics(cputime,End),
    Seconds is End-Start, format("~d~n",[N]), format(user_error,"seconds: ~6f~n",[Seconds]).
