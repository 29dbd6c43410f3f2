// A Count whose owner gives shares away, as in amno/search/scope.h. Weights are in eighths.

#define TOTAL 3
#define WHOLE 8
#define HOME 1

mtype = {SHARE, RETURN, AWAIT, REPLY};

byte owner;
byte units[RANKS], weight[RANKS]; // of the shares on each rank
byte own_units, own_counted, own_weight;
bool has_asked, has_reply, is_done;
byte home_counted, home_weight, asker, asker_weight;

#define owner_can_go_on (!is_done && (own_units > 0 || !has_asked || has_reply))
#define holds(r) (weight[r] > 0 || (r == owner && owner_can_go_on))
#define saved(r) (units[r] + (r == owner -> own_units + own_counted : 0) + (r == HOME -> home_counted : 0))
#define is_complete (is_done && own_counted == TOTAL)

inline start() {
    own_units = TOTAL;
    own_weight = WHOLE
}

inline split(r, from_units, from_weight) {
    if
    :: a = 1
    :: from_units > 2 -> a = 2
    fi;
    if
    :: b = (r + 1) % RANKS
    :: b = (r + 2) % RANKS
    fi;
    from_units = from_units - a;
    from_weight = from_weight / 2;
    post(r, b, SHARE, a, from_weight)
}

inline work(r) {
    if
    :: units[r] > 1 && weight[r] % 2 == 0 -> split(r, units[r], weight[r])
    :: weight[r] > 0 ->
        post(r, HOME, RETURN, units[r], weight[r]);
        units[r] = 0;
        weight[r] = 0
    :: r == owner && own_units > 1 -> split(r, own_units, own_weight)
    :: r == owner && own_units > 0 ->
        own_counted = own_counted + own_units;
        own_units = 0
    :: r == owner && own_units == 0 && !has_reply && !has_asked ->
        has_asked = true;
        post(r, HOME, AWAIT, r, own_weight)
    :: r == owner && has_reply && !is_done ->
        assert(own_counted == TOTAL);
        is_done = true
    fi
}

inline take(r) {
    if
    :: kind == SHARE ->
        units[r] = units[r] + a;
        weight[r] = weight[r] + b
    :: kind == RETURN ->
        home_counted = home_counted + a;
        home_weight = home_weight + b
    :: kind == AWAIT ->
        asker = a;
        asker_weight = b
    :: kind == REPLY ->
        assert(r == owner && !has_reply);
        own_counted = own_counted + a;
        has_reply = true
    fi;
    if
    :: r == HOME && asker_weight > 0 && home_weight + asker_weight == WHOLE ->
        post(r, asker, REPLY, home_counted, 0);
        home_counted = 0;
        asker_weight = 0
    :: else
    fi
}

// The owner comes back on another rank, and the home has forgotten who asked.
inline resume() {
    owner = (owner + 2) % RANKS;
    asker = 0;
    asker_weight = 0;
#if FAULT != 3 // the owner does not ask again
    has_asked = false
#endif
}
