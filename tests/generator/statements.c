// Random formulas, and the graph that they are put together in.
#include "tests/generator/writer.h"

static const production symbolic[] = {
    {12, "$?$==$n"},
    {8, "$?$==$~"},
    {3, "$?$==$="},
    {4, "$?$v=$="},
    {2, "$i,$?$==$I,$~"},
    {6, "$<$?$=<>$="},
    {3, "$<$?$o<>$="},
    {2, "$<$i,$?$=<>$i,$="},
    {2, "$<$?$o,$v<>$=,$="},
    {1, "$<$o,$o,$o<>$v,$v,$v"},
    {1, "$<F($t,$t)<>F($t,$t)"},
    {1, "$<[$i,$o|$l]<>[$v,$v|$l]"},
    {2, "$?$=,$==$o,$o"},
    {3, "($($f$) | $($f$))"},
    {1, "($($f & $f$) | $($f$) | $($f$))"},
    {2, "IF $c THEN $($f$) ELSE $($f$) END"},
    {2, "IF $c THEN $?$($=,$i$) ELSE $($=,$i$) END=$~,$I"},
    {1, "$?($($=,$i$) | $($=,$i$))=$~,$I"},
    {2, "$?Same($=,$~)"},
    {1, "$?Same($v,$=)"},
    {2, "$?Late($k,$v,$=)"},
    {1, "$?Either($v,$=,$=)"},
};

// Equations that close a cycle if the variable at hand is still unbound, or comes back in the other side.
static const production cycles[] = {
    {2, "$v=F($w,$t)"},
    {2, "$v=$t"},
    {2, "Same($v,S($w))"},
    {2, "Late(1,$v,F($t,$w))"},
    {2, "F($o,$w)=F($t,S($v))"},
    {2, "Hidden($v)=S($t)"},
    {2, "F($v,$o)=F(S($w),F($t,$v))"},
    {3, "Same(F($o,$w),F($v,F($t,$t)))"},
};

static const production numeric[] = {
    {12, "$<$i$r$i"},         {6, "$<$i$r$k"},
    {2, "$i<=$i<$i"},         {2, "$<$s$r$s"},
    {2, "$i=$n+$i"},          {2, "$i=$i-$n"},
    {2, "$i=$n-$i"},          {1, "$i=-$n"},
    {1, "$i=$i+$n+$k"},       {2, "$<$o$r$i"},
    {2, "$o+$o=$i"},          {2, "$o*$i=$n"},
    {1, "$o-$i=$o"},          {3, "($k..3)=$n"},
    {2, "$i=($j%3..$j%5)"},   {1, "$v=(0..2)"},
    {2, "$v=Within(0,2)"},    {1, "Within($o%4,3)=$n"},
    {1, "($o%4..3)=$n"},      {1, "Chars($s)=$L"},
    {1, "$l=Chars($S)"},      {1, "Compare($?$o,$=)=$I"},
    {1, "Chars($s)=[$n|$L]"}, {1, "IsInteger($v)"},
    {1, "IsNumber($?$v)"},    {1, "IsString($?$v)"},
    {1, "Days($d)=$I"},
};

// A value of the wrong kind meets a system relation: alone, or before or after something that rejects the net.
static const production mistakes[] = {
    {4, "($k|$s|$i)=$n"},
    {2, "Member([$t,$i,$l])=$n"},
    {3, "($k|$s)=$n & $w>=$k"},
    {3, "($s|$i)=$n & $w<$i & IsNumber($w)"},
    {3, "Member([$k,$s,$t])=$n & IsNumber($w) & $w*$k=$n"},
    {2, "($k|2.5|$s)=$n & $w%2=$k%2 & IsInteger($w)"},
    {2, "($k|\"a\")=$n & Abs($w)>=0 & $w<>\"a\""},
    {2, "($s|1|2)=$n & $w+1=2"},
    {3, "($s|2)=$n & $w*$w>0 & Late($k,$w,2)"},
    {2, "($t|1)=$n & Late($w,0,0) & Either($w,1,$i)"},
    {2, "($s|$i)=$n & Max($w,0)>=0 & Not[IsString]($w)"},
    {1, "($d|$s)=~Days($n)"},
    {1, "Days(($d|$s))=$n"},
    {2, "Sum([$i,($k|$s)])=$n"},
    {2, "Set[{l : 2*Member(l)}]([$i,($k|$s)])=$L"},
    {2, "Bag[{l : 2*x ? x=Member(l) & IsNumber(x)}]([$s,$i,$t])=$L"},
    {2, "Not[{l : ? Member(l)>1}]([($k|$s),$k])"},
    {1, "Closure[{0 : (1|\"a\")} | {x : x+1 ? 0<x<3}]($k)=$I"},
};

// Those through an input come after what waits on the variable, since they do not put it out.
static const production binders[] = {
    {3, "#=$="},          {1, "#=($=|$=)"},       {2, "Same(#,$=)"},
    {4, "Late($k,#,$=)"}, {4, "Either(#,$=,$=)"}, {1, "Member([$=,$=])=#"},
    {1, "~Hidden(#)=$="},
};

// Newer relations are called more.
const callable *random_callable(writer *w) {
    if (w->favourite && chance(w, 50)) return w->favourite;
    const size_t count = w->callables.count, first = below(w, count), second = below(w, count);
    return &w->callables.items[first > second ? first : second];
}

// Runs the relation forward, and then back from those outputs with some of the inputs forgotten.
static const char *write_round_trip(writer *w, const callable *callee, uint32_t depth) {
    const char *arguments[MOST_WIDTH], *forward = "", *backward = "";
    const uint32_t width = (uint32_t)strlen(callee->inputs);
    for (uint32_t i = 0; i < width; i++) {
        arguments[i] = write_term(w, callee->inputs[i], depth);
        forward = append(w, forward, ",", arguments[i]);
    }
    const uint32_t surely_forgotten = below(w, width);
    for (uint32_t i = 0; i < width; i++) {
        const bool forgotten = i == surely_forgotten || chance(w, 40);
        backward = append(w, backward, ",", forgotten ? write_pattern(w, callee->inputs[i], 1) : arguments[i]);
    }
    return format(w, "%s(%s)=%s(%s)", callee->name, forward, callee->name, backward);
}

// Each point is known, partly bound, unbound, or the same as another.
static const char *write_mixed_points(writer *w, const char *signature, uint32_t depth) {
    const char *text = "";
    for (; *signature; signature++) {
        static const char *const forms[] = {"$=", "$=", "$v", "$v", "$o", "$n", "$~", "Hidden($=)"};
        text = append(w, text, ",", expand(w, PICK(w, forms), *signature, depth));
    }
    return text;
}

const char *write_call(writer *w, const callable *callee, uint32_t depth) {
    if (*callee->inputs && *callee->outputs && chance(w, 15)) return write_round_trip(w, callee, depth);
    if (chance(w, 12 + 2 * w->openness)) {
        const uint32_t openness = w->openness;
        w->openness += 15;
        const char *inputs = write_mixed_points(w, callee->inputs, depth);
        const char *outputs = write_mixed_points(w, callee->outputs, depth);
        w->openness = openness;
        return application(w, callee->name, inputs, outputs);
    }
    const char *inputs = write_terms(w, callee->inputs, depth);
    const char *outputs = chance(w, 70) ? new_variables(w, callee->outputs) : write_patterns(w, callee->outputs, 1);
    return application(w, callee->name, inputs, outputs);
}

const char *write_statement(writer *w, uint32_t depth) {
    if (chance(w, w->mistakes)) return expand(w, choose_template(w, mistakes, COUNT_OF(mistakes)), 'i', 0);
    if (chance(w, 40)) return write_call(w, random_callable(w), depth);
    if (chance(w, w->openness / 2)) return expand(w, choose_template(w, cycles, COUNT_OF(cycles)), 't', depth);
    if (chance(w, 4)) {
        const callable *callee = random_callable(w);
        return application(w, format(w, "Not[%s]", callee->name), write_terms(w, callee->inputs, depth), "");
    }
    if (chance(w, w->arithmetic / 2)) return expand(w, choose_template(w, numeric, COUNT_OF(numeric)), 'i', depth);
    const char *template = choose_template(w, symbolic, COUNT_OF(symbolic));
    // A statement holds statements only a few levels deep.
    while (depth == 0 && strstr(template, "$f")) template = choose_template(w, symbolic, COUNT_OF(symbolic));
    return expand(w, template, 'i', strstr(template, "$f") ? depth - 1 : depth);
}

void add_conjunct(writer *w, const char *conjunct) {
    if (*conjunct && w->rule.conjunct_count < MOST_CONJUNCTS) w->rule.conjuncts[w->rule.conjunct_count++] = conjunct;
}

void add_statements(writer *w, uint32_t most) {
    for (uint32_t count = below(w, most + 1); count; count--) add_conjunct(w, write_statement(w, 1));
}

void bind_open_variables(writer *w) {
    const rule_draft before = w->rule;
    const uint32_t openness = w->openness;
    w->openness = 0;
    for (uint32_t i = 0; i < before.variable_count; i++) {
        const variable *open = &before.variables[i];
        if (!open->open) continue;
        w->rule.variables[i].open = false;
        if (!chance(w, open->type == 'i' ? 25 + w->arithmetic * 2 / 3 : 40)) continue;
        // Most are bound to literals, since another variable may be waiting for this one.
        if (chance(w, 70)) w->rule.variable_count = 0;
        const char *binder = expand(w, choose_template(w, binders, COUNT_OF(binders)), open->type, 0);
        w->rule.variable_count = before.variable_count;
        add_conjunct(w, replace(w, binder, "#", open->name));
    }
    w->openness = openness;
}

const char *finish_graph(writer *w, const char *inputs, const char *outputs) {
    bind_open_variables(w);
    rule_draft shuffled = w->rule;
    const bool shuffles = chance(w, 30);
    const char *formula = "";
    for (uint32_t i = 0; i < shuffled.conjunct_count; i++) {
        const uint32_t place = shuffles ? i + below(w, shuffled.conjunct_count - i) : i;
        formula = append(w, formula, " & ", shuffled.conjuncts[place]);
        shuffled.conjuncts[place] = shuffled.conjuncts[i];
    }
    return format(w, "{%s : %s}", inputs, *formula ? format(w, "%s ? %s", outputs, formula) : outputs);
}
