// The waves of scheduler/termination.c, on three ranks, with one save that may come at any moment. After it the job
// goes on, or is resumed from what was saved. check.sh runs it with each WORK: scope.pml and rounds.pml.
//
// A work model gives: start, holds(r), work(r), saved(r), resume, TOTAL and is_complete; and take(r),
// for the message in `kind`, `a` and `b`.

#define RANKS 3
#define parent(r) (r == 2 -> PARENT_OF_2 : 0)
#define is_child(c, r) (c != 0 && c != r && parent(c) == r)
#define children(r) (is_child(1, r) + is_child(2, r))
#define WAVES 4 // their numbers come round again

mtype = {RUN, HOLD, SAVE, END};

// Each pair of ranks keeps its order, as in MPI. Control and data may overtake each other.
chan wave_to[RANKS] = [2] of {byte, mtype};
chan echo_from[RANKS] = [2] of {byte, byte, byte, byte};
chan data[RANKS * RANKS] = [4] of {mtype, byte, byte};

byte sent[RANKS], received[RANKS];
mtype order[RANKS] = RUN;
byte wave[RANKS], echoes[RANKS], sum_sent[RANKS], sum_received[RANKS], sum_holders[RANKS];
bool has_echoed[RANKS], has_saved[RANKS];

// At rank 0.
bool has_earlier, has_gathered, may_save = true;
byte received_earlier, in_checkpoint;

#if FAULT == 2 // a letter is left out of the counts
#define is_counted(kind) (kind != REPLY)
#else
#define is_counted(kind) 1
#endif

inline post(sender, receiver, what, first, second) {
    data[sender * RANKS + receiver] ! what, first, second;
    sent[sender] = sent[sender] + is_counted(what)
}

#include WORK

#define none_to(r) (len(data[r]) + len(data[RANKS + r]) + len(data[2 * RANKS + r]) == 0)
#define is_quiet (none_to(0) && none_to(1) && none_to(2))
#define is_settled(r) (order[r] == RUN -> !holds(r) : (order[r] == HOLD || has_saved[r]))

inline pass_down(c, r) {
    if
    :: is_child(c, r) -> wave_to[c] ! wave[r], order[r]
    :: else
    fi
}

inline spread(r, new_wave, new_order) {
    wave[r] = new_wave;
    order[r] = new_order;
    has_saved[r] = has_saved[r] && order[r] == SAVE;
    has_echoed[r] = false;
    echoes[r] = 0;
    sum_sent[r] = 0;
    sum_received[r] = 0;
    sum_holders[r] = 0;
    pass_down(1, r);
    pass_down(2, r)
}

inline give(given) {
    has_earlier = false;
    received_earlier = 0;
    spread(0, (wave[0] + 1) % WAVES, given)
}

inline conclude() {
    if
#if FAULT == 1 // one wave is taken to be enough
    :: sum_received[0] == sum_sent[0] ->
#else
    :: has_earlier && received_earlier == sum_sent[0] ->
#endif
        assert(is_quiet);
        if
        :: order[0] == SAVE -> has_gathered = true
        :: order[0] != SAVE && sum_holders[0] > 0 -> give(SAVE)
        :: else ->
            assert(is_complete);
            give(END)
        fi
    :: else ->
        has_earlier = true;
        received_earlier = sum_received[0];
        spread(0, (wave[0] + 1) % WAVES, order[0])
    fi
}

inline take_echo(c, r) {
    echo_from[c] ? number, a, b, holders;
    if
    :: number == wave[r] ->
        echoes[r]++;
        sum_sent[r] = sum_sent[r] + a;
        sum_received[r] = sum_received[r] + b;
        sum_holders[r] = sum_holders[r] + holders
    :: else
    fi;
    forget()
}

// Stations read their letters even while the job is held.
inline take_data(from, r) {
    data[from * RANKS + r] ? kind, a, b;
    received[r] = received[r] + is_counted(kind);
    take(r);
    forget()
}

inline forget() {
    kind = 0;
    number = 0;
    a = 0;
    b = 0;
    holders = 0
}

proctype rank(byte r) {
    mtype kind;
    byte number, a, b, holders;
    do
    :: order[r] == END -> break
    :: atomic { order[r] == RUN && holds(r) -> work(r); forget() }
    :: atomic { nempty(data[r]) -> take_data(0, r) }
    :: atomic { nempty(data[RANKS + r]) -> take_data(1, r) }
    :: atomic { nempty(data[2 * RANKS + r]) -> take_data(2, r) }
    :: atomic { nempty(wave_to[r]) -> wave_to[r] ? number, kind; spread(r, number, kind); forget() }
    :: atomic { is_child(1, r) && len(echo_from[1]) > 0 -> take_echo(1, r) }
    :: atomic { is_child(2, r) && len(echo_from[2]) > 0 -> take_echo(2, r) }
    :: atomic {
            order[r] == SAVE && !has_saved[r] ->
            has_saved[r] = true;
            in_checkpoint = in_checkpoint + saved(r)
        }
    :: atomic {
            order[r] != END && !has_echoed[r] && echoes[r] == children(r) && is_settled(r) ->
            has_echoed[r] = true;
            sum_sent[r] = sum_sent[r] + sent[r];
            sum_received[r] = sum_received[r] + received[r];
            sum_holders[r] = sum_holders[r] + holds(r);
            if
            :: r == 0 -> conclude()
            :: else -> echo_from[r] ! wave[r], sum_sent[r], sum_received[r], sum_holders[r]
            fi
        }
    :: atomic { r == 0 && may_save && order[0] == RUN -> may_save = false; give(HOLD) }
    :: atomic {
            r == 0 && has_gathered ->
            has_gathered = false;
            assert(in_checkpoint == TOTAL);
            if
            :: resume()
            :: skip
            fi;
            give(RUN)
        }
    od
}

init {
    atomic {
        start();
        has_echoed[1] = true;
        has_echoed[2] = true;
        give(RUN);
        run rank(0);
        run rank(1);
        run rank(2)
    }
}
