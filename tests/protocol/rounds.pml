// A fixpoint in two parts, on ranks 1 and 2, which rank 0 leads as in amno/search/rounds.h. Fact n follows from fact
// n-1, and belongs to the other part.

#define TOTAL 3

mtype = {ORDER, BATCH, REPLY, WAITING, MERGING, WORKING};

byte round = 1, reports, owed[RANKS], owed_next[RANKS];
bool has_reported[RANKS], has_ordered, is_any_busy, is_done;

mtype phase[RANKS] = WAITING;
byte own_round[RANKS], own_owed[RANKS], ordered_round[RANKS], ordered_owed[RANKS];
byte batch[RANKS], batch_round[RANKS], fresh[RANKS], known[RANKS]; // the first and third are a fact, or 0
bool may_be_cut_short = true;

#define can_merge(r) (phase[r] == MERGING && (own_owed[r] == 0 || (batch[r] && batch_round[r] + 1 == own_round[r])))
#define can_begin(r) (phase[r] == WAITING && ordered_round[r] == own_round[r] + 1)
#define can_report(r) (phase[r] == WORKING && ordered_round[r] == own_round[r])
#define leader_can_go_on (!is_done && (!has_ordered || reports == 2))
#define holds(r) (r == 0 -> leader_can_go_on : (can_merge(r) || can_begin(r) || can_report(r)))
// The facts that are known, and those that are still to follow from one that is at hand.
#define to_follow(fact) (fact -> TOTAL + 1 - fact : 0)
#define saved(r) (known[r] + to_follow(batch[r]) + to_follow(fresh[r]))
#define is_complete (is_done && known[1] + known[2] == TOTAL)

inline start() {
    batch[1] = 1;
    owed[1] = 1
}

inline order_part(p) {
    if
    :: !has_reported[p] -> post(0, p, ORDER, round, owed[p])
    :: else
    fi
}

inline next_round(p) {
    owed[p] = owed_next[p];
    owed_next[p] = 0;
    has_reported[p] = false
}

inline lead() {
    if
    :: !has_ordered
#if FAULT == 4 // the leader overlooks the batches that are under way
    :: has_ordered && !is_any_busy ->
#else
    :: has_ordered && !is_any_busy && owed_next[1] + owed_next[2] == 0 ->
#endif
        assert(known[1] + known[2] == TOTAL);
        is_done = true
    :: else ->
        round++;
        reports = 0;
        is_any_busy = false;
        next_round(1);
        next_round(2)
    fi;
    has_ordered = true;
    order_part(1);
    order_part(2)
}

// A report says whether the part is busy, and whether it has sent a batch.
inline report(r) {
    if
    :: fresh[r] && may_be_cut_short ->
        may_be_cut_short = false;
        b = 1
    :: fresh[r] && fresh[r] < TOTAL ->
        post(r, 3 - r, BATCH, fresh[r] + 1, own_round[r]);
        b = 2
    :: !fresh[r] || fresh[r] == TOTAL
    fi;
    known[r] = known[r] + (fresh[r] && b != 1);
    fresh[r] = (b == 1 -> fresh[r] : 0);
    post(r, 0, REPLY, r, b);
    phase[r] = WAITING
}

inline work(r) {
    if
    :: r == 0 -> lead()
    :: r > 0 && can_begin(r) ->
        phase[r] = MERGING;
        own_round[r]++;
        own_owed[r] = ordered_owed[r]
    :: r > 0 && can_merge(r) ->
        fresh[r] = (own_owed[r] -> batch[r] : fresh[r]);
        batch[r] = (own_owed[r] -> 0 : batch[r]);
        own_owed[r] = 0;
        phase[r] = WORKING
    :: r > 0 && can_report(r) -> report(r)
    fi
}

inline take(r) {
    if
    :: kind == ORDER ->
        ordered_round[r] = a;
        ordered_owed[r] = b
    :: kind == BATCH ->
        assert(!batch[r]);
        batch[r] = a;
        batch_round[r] = b
    :: kind == REPLY ->
        assert(!has_reported[a]);
        has_reported[a] = true;
        reports++;
        is_any_busy = is_any_busy || b == 1;
        owed_next[3 - a] = owed_next[3 - a] + (b == 2)
    fi
}

// Orders are not saved.
inline resume() {
    ordered_round[1] = 0;
    ordered_round[2] = 0;
#if FAULT != 3 // the leader does not give them again
    has_ordered = false
#endif
}
