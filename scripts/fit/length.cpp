// Self-play for short wins: temporal-difference learning of the moves to columns still to be made.
// Arguments: the number of games, and the first rate. Deals come on stdin, and weights go to stdout.
#include <cstdio>
#include <cstdlib>

#include "outlook.h"

constexpr int EXPANSIONS = 8, MAX_EXPANSIONS = 40, GAMES_A_STEP = 8, MOVES_A_UNIT = 8;
constexpr float LAMBDA = 0.7f, EXPLORE = 0.02f, LOSS = 8, LOSS_A_CARD = 1.5f;

// The rows that busyaces.solver.foresight adds for a player who sees the stock.
struct Foresight {
    const uint8_t* stock;
    int left, next[64], ready[2][64];

    static int soon(int draws) {
        static const int LIMITS[] = {0, 1, 2, 4, 7, 12, 20, 35, 98};
        int bucket = 0;
        for (int limit : LIMITS) bucket += draws > limit;
        return bucket;
    }
    Foresight(const Game& game) : stock(game.stock + game.drawn), left(92 - game.drawn) {
        int arrives[2][64] = {};
        Cards seen = game.outlook.seen;
        std::fill_n(next, 64, NEVER);
        for (int i = 0; i < left; i++) {
            arrives[seen.copies(stock[i])][stock[i]] = i + 1;
            next[stock[i]] = min(next[stock[i]], i + 1);
            seen.add(stock[i], 1);
        }
        for (int copy = 0; copy < 2; copy++)
            for (int card = 0; card < 64; card++)
                ready[copy][card] =
                    card & 15 ? std::max(ready[copy][card - 1], arrives[copy][card - 1]) : 0;
    }
    void stock_rows(Cards seen, Rows& rows) const {
        for (int i = 0; i < left; i++) {
            int card = stock[i], wait = ready[seen.copies(card)][card] - i - 1;
            rows.add(card >> 4, {COMING + soon(i + 1) * 9 + soon(wait)});
            seen.add(card, 1);
        }
    }
    void waste_rows(const Outlook& outlook, int size, Rows& rows) const {
        Cards held, out = outlook.seen;
        int earliest = NEVER;
        for (int j = 0; j < size; j++) {
            int card = outlook.waste[j];
            uint32_t lower = held.suits[card >> 4] & ((1 << 2 * (card & 15)) - 1);
            held.add(card, 1), out.add(card, -1);
            int twin = out.copies(card), wait = ready[twin][card];
            int blocked = lower & 0xAAAAAAAA ? 2 : lower > 0;
            rows.add(card >> 4, {WAIT + (soon(ready[0][card]) * 9 + soon(ready[1][card])) * 2 + twin,
                                 CLASH + (blocked * 2 + twin) * 9 + soon(wait - earliest),
                                 HOLDER + soon(next[card + 1]) * 2 + (out.copies(card + 1) > twin)});
            earliest = min(earliest, wait);
        }
    }
    void table_rows(const Table& table, Rows& rows) const {
        for (int s = 0; s < 4; s++) {
            const Suit& suit = table.suits[s];
            int tops = 0;
            for (int i = 0; i < suit.columns; i++) tops |= 1 << top(suit.runs[i]);
            for (int i = 0; i < suit.columns; i++) {
                int t = top(suit.runs[i]), b = bottom(suit.runs[i]), size = min(b - t, 3);
                int card = 16 * s + t, join = tops >> (b + 1) & 1 ? 0 : soon(next[16 * s + b + 1]);
                rows.add(s, {LEAVE + (size * 10 + (suit.high >= t ? 9 : soon(ready[0][card]))) * 9 +
                                 soon(ready[1][card]),
                             JOIN + (size * 10 + join) * 10 + soon(next[card - 1])});
            }
            for (int i = 0; i < min(left, 4); i++)
                if (int rank = stock[i] & 15; stock[i] >> 4 == s)
                    rows.add(s, {NEXT + i * 4 + suit.wants(rank) * 2 + (tops >> (rank + 1) & 1)});
        }
    }
};

// The moves that it takes to carry a run onto another.
int carrying(int count, int empties) {
    static int known[14][13];
    if (soft || count == 1) return 1;
    int& moves = known[count][empties];
    if (!moves) {
        moves = 1000;
        for (int part = 1; empties && part < count; part++)
            moves = min(moves, 2 * carrying(part, empties - 1) + carrying(count - part, empties - 1));
    }
    return moves;
}

struct Node {
    Table table;
    int size, moves;
    bool stop;  // Whether a turn may end here.
    float rest = 0;
    bool expanded = false;
    float total() const { return moves + rest; }
};

// As busyaces.solver.shortest: each step from a node, with the moves to columns that it costs.
template <class Visit> void steps(const Node& node, int card, Visit visit) {
    int empties = node.table.empties(), rank = card & 15;
    auto step = [&](int s, Suit suit, int moves, bool lifted) {
        Node after = {node.table, node.size - lifted, node.moves + moves, lifted};
        suit.clear(), after.table.suits[s] = suit;
        if (moves < 100) visit(after);
    };
    const Suit& own = node.table.suits[card >> 4];
    Suit next = own;
    bool placed = own.wants(rank);
    if (placed) next.raise(rank), step(card >> 4, next, 0, true);
    for (int i = 0; i < own.columns; i++)
        if (top(own.runs[i]) == rank + 1)
            placed = true, next = own, next.cut(own.runs[i], rank), step(card >> 4, next, 1, true);
    if (empties) next = own, next.add(rank, rank), step(card >> 4, next, 1, true);
    for (int s = 0; s < 4; s++) {
        if (s != card >> 4 && empties > (placed ? 0 : 2)) continue;
        const Suit& suit = node.table.suits[s];
        for (int i = 0, wanted = suit.high + 1; i < suit.columns; i++) {
            int run = suit.runs[i], t = top(run), b = bottom(run);
            if (t == wanted || (t < wanted && wanted <= b && empties)) {
                next = suit, next.raise(wanted), next.cut(run, wanted + 1), next.add(t, wanted - 1);
                step(s, next, t == wanted ? 0 : carrying(wanted - t, empties - 1), false);
            }
            for (int j = i + 1; j < suit.columns; j++)
                if (int onto = suit.runs[j]; t < top(onto) && top(onto) <= b + 1 && b != bottom(onto))
                    next = suit, next.shift(run, onto),
                    step(s, next, carrying(top(onto) - t, empties), false);
        }
    }
}

// The places where a turn may end. With the stock empty, a turn must lift a card.
vector<Node> stops(Game& game, const Foresight& foresight) {
    static Sums layers[93];
    static Rows rows;
    Outlook& outlook = game.outlook;
    vector<Node> nodes, found;
    bool made[93] = {};
    int current = -1, start = outlook.waste.size();
    Sums base;
    rows.clear(), foresight.stock_rows(outlook.seen, rows), base.take(rows);
    auto judge = [&](Node node) {
        for (; node.size; node.size--) {
            int card = outlook.waste[node.size - 1];
            Suit& suit = node.table.suits[card >> 4];
            if (!suit.is_spare(card & 15)) break;
            suit.raise(card & 15), suit.clear(), node.stop = true;
        }
        for (auto& other : nodes)
            if (other.size == node.size && other.moves <= node.moves && other.table == node.table &&
                other.stop >= node.stop)
                return;
        if (current != node.size) {
            rows.clear(), outlook.waste_rows(current = node.size, rows);
            if (!made[current]) {
                foresight.waste_rows(outlook, current, rows);
                made[current] = true, layers[current] = base, layers[current].take(rows);
            }
        }
        Sums sums = layers[current];
        rows.clear(), outlook.table_rows(current, node.table, rows);
        foresight.table_rows(node.table, rows), sums.take(rows);
        node.rest = node.size || outlook.stock ? MOVES_A_UNIT * sums.finish() : 0;
        nodes.push_back(node);
        if (node.stop) found.push_back(node);
    };
    judge({game.table, start, 0, outlook.stock > 0});
    for (int count = 0; count < (found.empty() ? MAX_EXPANSIONS : EXPANSIONS); count++) {
        Node* best = nullptr;
        for (auto& node : nodes)
            if (!node.expanded && node.size && (outlook.stock || node.size == start) &&
                (!best || node.total() < best->total()))
                best = &node;
        if (!best) break;
        best->expanded = true;
        steps(Node(*best), outlook.waste[best->size - 1], judge);
    }
    return found;
}

// Plays a deal and adds its lessons to the gradient. Gives its moves to columns, or -1 if lost.
int play(Game game) {
    static Rows rows[190];
    static Sums sums[190];
    float rests[190], bests[190];
    auto& [table, outlook, stock, drawn] = game;
    int turns = 0, moves = 0;
    float target = 0;
    while (drawn < 92 || !outlook.waste.empty()) {
        outlook.stock = 92 - drawn;
        outlook.measure();
        Foresight foresight(game);
        vector<Node> found = stops(game, foresight);
        if (found.empty()) {
            target = LOSS + LOSS_A_CARD * outlook.waste.size(), moves = -1;
            break;
        }
        Node node = *std::min_element(found.begin(), found.end(),
                                      [](auto& a, auto& b) { return a.total() < b.total(); });
        bests[turns] = node.total();
        if (uniform() < EXPLORE) node = found[randomness() % found.size()];
        table = node.table, moves += node.moves, rests[turns] = node.rest;
        outlook.waste.resize(node.size);
        if (drawn == 92 && !node.size) {
            target = bests[turns];
            break;
        }
        Rows& picked = rows[turns];
        picked.clear(), foresight.stock_rows(outlook.seen, picked);
        outlook.waste_rows(node.size, picked), foresight.waste_rows(outlook, node.size, picked);
        outlook.table_rows(node.size, table, picked), foresight.table_rows(table, picked);
        sums[turns] = Sums(), sums[turns].take(picked), sums[turns].finish();
        turns++;
        if (drawn < 92) outlook.waste.push_back(stock[drawn]), outlook.seen.add(stock[drawn++], 1);
    }
    while (turns--) {
        sums[turns].blame(rows[turns], clamp((rests[turns] - target) / MOVES_A_UNIT, -1.f, 1.f));
        target = bests[turns] + LAMBDA * (target - rests[turns]);
    }
    return moves;
}

int main(int, char** arguments) {
    long games = atol(arguments[1]);
    float rate = atof(arguments[2]);
    randomize(randomness);
    double played = 0, won = 0, moves = 0;
    uint8_t deal[104];
    for (long game = 1; game <= games && fread(deal, 104, 1, stdin); game++) {
        soft = game % 5 == 0;
        int made = play(Game(deal));
        if (!soft) played++, won += made >= 0, moves += std::max(made, 0);
        if (game % GAMES_A_STEP == 0) descend(rate * (1.005f - float(game) / games));
        if (game % (games / 10) == 0) {
            fprintf(stderr, "%ld games: classic %.1f%% won, with %.1f moves to columns\n", game,
                    100 * won / played, moves / won);
            played = won = moves = 0;
        }
    }
    fwrite(weights.all(), sizeof(float), Weights::SIZE, stdout);
}
