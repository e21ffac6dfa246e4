// Self-play for short wins: temporal-difference learning of the moves to columns still to be made.
// The arguments are the number of games and the initial learning rate. Deals come on stdin, and
// weights go to stdout.
#include <cstdio>
#include <cstdlib>

#include "evaluation.h"

constexpr int EXPANSIONS = 8, MAX_EXPANSIONS = 40, GAMES_PER_STEP = 8, MOVES_PER_UNIT = 8;
constexpr float LAMBDA = 0.7f, EXPLORE = 0.02f, LOSS = 8, LOSS_PER_CARD = 1.5f;

// The features of busyaces.solver.shortest.stock_features, for a player who sees the stock.
struct StockFeatures {
    const uint8_t* stock;
    int left, next[64], ready[2][64];

    static int draw_bucket(int draws) {
        static const int LIMITS[] = {0, 1, 2, 4, 7, 12, 20, 35, 98};
        int bucket = 0;
        for (int limit : LIMITS) bucket += draws > limit;
        return bucket;
    }
    StockFeatures(const Game& game) : stock(game.stock + game.drawn), left(92 - game.drawn) {
        int arrives[2][64] = {};
        CardSet seen = game.features.seen;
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
    void stock_rows(CardSet seen, Rows& rows) const {
        for (int i = 0; i < left; i++) {
            int card = stock[i], wait = ready[seen.copies(card)][card] - i - 1;
            rows.add(card >> 4, {COMING + draw_bucket(i + 1) * 9 + draw_bucket(wait)});
            seen.add(card, 1);
        }
    }
    void waste_rows(const Features& features, int size, Rows& rows) const {
        CardSet held, out = features.seen;
        int earliest = NEVER;
        for (int j = 0; j < size; j++) {
            int card = features.waste[j];
            uint32_t lower = held.suit(card >> 4) & ((1 << 2 * (card & 15)) - 1);
            held.add(card, 1), out.add(card, -1);
            int twin = out.copies(card), wait = ready[twin][card];
            int blocked = lower & 0xAAAAAAAA ? 2 : lower > 0;
            rows.add(
                card >> 4,
                {WAIT + (draw_bucket(ready[0][card]) * 9 + draw_bucket(ready[1][card])) * 2 + twin,
                 CLASH + (blocked * 2 + twin) * 9 + draw_bucket(wait - earliest),
                 HOLDER + draw_bucket(next[card + 1]) * 2 + (out.copies(card + 1) > twin)});
            earliest = min(earliest, wait);
        }
    }
    void board_rows(const Board& board, Rows& rows) const {
        for (int s = 0; s < 4; s++) {
            const Suit& suit = board.suits[s];
            int tops = 0;
            for (int i = 0; i < suit.columns; i++) tops |= 1 << top(suit.runs[i]);
            for (int i = 0; i < suit.columns; i++) {
                int t = top(suit.runs[i]), b = bottom(suit.runs[i]), size = min(b - t, 3);
                int card = 16 * s + t,
                    join = tops >> (b + 1) & 1 ? 0 : draw_bucket(next[16 * s + b + 1]);
                rows.add(
                    s,
                    {LEAVE + (size * 10 + (suit.high >= t ? 9 : draw_bucket(ready[0][card]))) * 9 +
                         draw_bucket(ready[1][card]),
                     JOIN + (size * 10 + join) * 10 + draw_bucket(next[card - 1])});
            }
            for (int i = 0; i < min(left, 4); i++)
                if (int rank = stock[i] & 15; stock[i] >> 4 == s)
                    rows.add(s,
                             {NEXT + i * 4 + suit.can_go_up(rank) * 2 + (tops >> (rank + 1) & 1)});
        }
    }
};

// The moves that it takes to carry a run onto another.
int moves_to_carry(int count, int empties) {
    static int known[14][13];
    if (soft || count == 1) return 1;
    int& moves = known[count][empties];
    if (!moves) {
        moves = 1000;
        for (int part = 1; empties && part < count; part++)
            moves = min(moves, 2 * moves_to_carry(part, empties - 1) +
                                   moves_to_carry(count - part, empties - 1));
    }
    return moves;
}

struct Node {
    Board board;
    int size, moves;
    bool stop;  // Whether a turn may end here.
    float rest = 0;
    bool expanded = false;
    float total() const { return moves + rest; }
};

// Visits each step from a node, with its cost in moves to columns, as in busyaces.solver.shortest.
template <class Visit> void steps(const Node& node, int card, Visit visit) {
    int empties = node.board.empties(), rank = card & 15;
    auto step = [&](int s, Suit suit, int moves, bool lifted) {
        Node after = {node.board, node.size - lifted, node.moves + moves, lifted};
        suit.put_spares_up(), after.board.suits[s] = suit;
        if (moves < 100) visit(after);
    };
    const Suit& own = node.board.suits[card >> 4];
    Suit next = own;
    bool placed = own.can_go_up(rank);
    if (placed) next.put_up(rank), step(card >> 4, next, 0, true);
    for (int i = 0; i < own.columns; i++)
        if (top(own.runs[i]) == rank + 1)
            placed = true, next = own, next.cut(own.runs[i], rank), step(card >> 4, next, 1, true);
    if (empties) next = own, next.add(rank, rank), step(card >> 4, next, 1, true);
    for (int s = 0; s < 4; s++) {
        if (s != card >> 4 && empties > (placed ? 0 : 2)) continue;
        const Suit& suit = node.board.suits[s];
        for (int i = 0, wanted = suit.high + 1; i < suit.columns; i++) {
            int run = suit.runs[i], t = top(run), b = bottom(run);
            if (t == wanted || (t < wanted && wanted <= b && empties)) {
                next = suit, next.put_up(wanted), next.cut(run, wanted + 1),
                next.add(t, wanted - 1);
                step(s, next, t == wanted ? 0 : moves_to_carry(wanted - t, empties - 1), false);
            }
            for (int j = i + 1; j < suit.columns; j++)
                if (int onto = suit.runs[j];
                    t < top(onto) && top(onto) <= b + 1 && b != bottom(onto))
                    next = suit, next.shift(run, onto),
                    step(s, next, moves_to_carry(top(onto) - t, empties), false);
        }
    }
}

// The places where a turn may end. With the stock empty, a turn must lift a card.
vector<Node> draw_points(Game& game, const StockFeatures& stock_features) {
    static Sums layers[93];
    static Rows rows;
    Features& features = game.features;
    vector<Node> nodes, found;
    bool made[93] = {};
    int current = -1, start = features.waste.size();
    Sums base;
    rows.clear(), stock_features.stock_rows(features.seen, rows), base.add_rows(rows);
    auto evaluate = [&](Node node) {
        for (; node.size; node.size--) {
            int card = features.waste[node.size - 1];
            Suit& suit = node.board.suits[card >> 4];
            if (!suit.is_spare(card & 15)) break;
            suit.put_up(card & 15), suit.put_spares_up(), node.stop = true;
        }
        for (auto& other : nodes)
            if (other.size == node.size && other.moves <= node.moves && other.board == node.board &&
                other.stop >= node.stop)
                return;
        if (current != node.size) {
            rows.clear(), features.waste_rows(current = node.size, rows);
            if (!made[current]) {
                stock_features.waste_rows(features, current, rows);
                made[current] = true, layers[current] = base, layers[current].add_rows(rows);
            }
        }
        Sums sums = layers[current];
        rows.clear(), features.board_rows(current, node.board, rows);
        stock_features.board_rows(node.board, rows), sums.add_rows(rows);
        node.rest = node.size || features.stock ? MOVES_PER_UNIT * sums.finish() : 0;
        nodes.push_back(node);
        if (node.stop) found.push_back(node);
    };
    evaluate({game.board, start, 0, features.stock > 0});
    for (int count = 0; count < (found.empty() ? MAX_EXPANSIONS : EXPANSIONS); count++) {
        Node* best = nullptr;
        for (auto& node : nodes)
            if (!node.expanded && node.size && (features.stock || node.size == start) &&
                (!best || node.total() < best->total()))
                best = &node;
        if (!best) break;
        best->expanded = true;
        steps(Node(*best), features.waste[best->size - 1], evaluate);
    }
    return found;
}

// Plays a deal and adds to the gradient. Returns its moves to columns, or -1 if it was lost.
int play(Game game) {
    static Rows rows[190];
    static Sums sums[190];
    float rests[190], bests[190];
    auto& [board, features, stock, drawn] = game;
    int turns = 0, moves = 0;
    float target = 0;
    while (drawn < 92 || !features.waste.empty()) {
        features.stock = 92 - drawn;
        features.count_columns();
        StockFeatures stock_features(game);
        vector<Node> found = draw_points(game, stock_features);
        if (found.empty()) {
            target = LOSS + LOSS_PER_CARD * features.waste.size(), moves = -1;
            break;
        }
        Node node = *std::min_element(found.begin(), found.end(),
                                      [](auto& a, auto& b) { return a.total() < b.total(); });
        bests[turns] = node.total();
        if (uniform() < EXPLORE) node = found[randomness() % found.size()];
        board = node.board, moves += node.moves, rests[turns] = node.rest;
        features.waste.resize(node.size);
        if (drawn == 92 && !node.size) {
            target = bests[turns];
            break;
        }
        Rows& picked = rows[turns];
        picked.clear(), stock_features.stock_rows(features.seen, picked);
        features.waste_rows(node.size, picked),
            stock_features.waste_rows(features, node.size, picked);
        features.board_rows(node.size, board, picked), stock_features.board_rows(board, picked);
        sums[turns] = Sums(), sums[turns].add_rows(picked), sums[turns].finish();
        turns++;
        if (drawn < 92)
            features.waste.push_back(stock[drawn]), features.seen.add(stock[drawn++], 1);
    }
    while (turns--) {
        sums[turns].backpropagate(rows[turns],
                                  clamp((rests[turns] - target) / MOVES_PER_UNIT, -1.f, 1.f));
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
        if (game % GAMES_PER_STEP == 0) adam_step(rate * (1.005f - float(game) / games));
        if (game % (games / 10) == 0) {
            fprintf(stderr, "%ld games: classic %.1f%% won, with %.1f moves to columns\n", game,
                    100 * won / played, moves / won);
            played = won = moves = 0;
        }
    }
    fwrite(weights.all(), sizeof(float), Weights::SIZE, stdout);
}
