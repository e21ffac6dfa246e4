// Self-play for the expert: temporal-difference learning of the chance to win before a draw.
// The arguments are the number of games and the initial learning rate. Deals come on stdin, and
// weights go to stdout.
#include <cstdio>
#include <cstdlib>
#include <set>
#include <string>

#include "evaluation.h"

constexpr int BOARDS_KEPT = 2, EXPANSIONS = 2, MAX_BOARDS_PER_SUIT = 10, GAMES_PER_STEP = 8,
              REPLAYS = 4;
constexpr float LAMBDA = 0.6f, EXPLORE = 0.02f, VALUE_CUTOFF = 3;

struct Choice {
    Board board;
    int size;
    float value;
    bool expanded = false;
};

// The search of busyaces.solver.expert.turn_search: lift waste cards one by one, and keep the best
// few boards at each depth.
vector<Choice>& choices(const Board& start, Features& features) {
    static vector<Choice> all;
    static vector<Board> boards, reached;
    static Rows rows;
    all.clear();
    boards.assign(1, start);
    float peak = -1e9;
    for (int size = features.waste.size(); !boards.empty(); size--) {
        int card = size ? features.waste[size - 1] : 0;
        if (card && boards[0].suits[card >> 4].is_spare(card & 15)) {
            reached.clear();
            for (auto& board : boards)
                board.waste_steps(card, [&](Board t) { reached.push_back(t); });
            boards = reached;
            continue;
        }
        Sums shared;
        rows.clear(), features.waste_rows(size, rows), shared.add_rows(rows);
        size_t first = all.size();
        auto evaluate = [&](const Board& board) {
            for (size_t i = first; i < all.size(); i++)
                if (all[i].board == board) return;
            Sums sums = shared;
            rows.clear(), features.board_rows(size, board, rows), sums.add_rows(rows);
            all.push_back({board, size, sums.finish()});
        };
        auto rank = [&] {
            std::sort(all.begin() + first, all.end(),
                      [](auto& a, auto& b) { return a.value > b.value; });
        };
        for (auto& board : boards) evaluate(board);
        rank();
        for (int expansion = 0; expansion < EXPANSIONS; expansion++) {
            auto best =
                std::find_if(all.begin() + first, all.end(), [](auto& c) { return !c.expanded; });
            if (best == all.end()) break;
            best->expanded = true;
            Board from = best->board;
            for (int s = 0; s < 4; s++) {
                reached.assign(1, from);
                for (size_t i = 0; i < reached.size() && reached.size() < MAX_BOARDS_PER_SUIT; i++)
                    Board(reached[i]).column_steps(s, [&](Board t) {
                        if (!std::count(reached.begin(), reached.end(), t))
                            reached.push_back(t), evaluate(t);
                    });
            }
            rank();
        }
        boards.clear();
        peak = std::max(peak, all[first].value);
        if (all[first].value < peak - VALUE_CUTOFF) break;
        for (size_t i = first, kept = 0; card && i < all.size() && kept < BOARDS_KEPT; i++) {
            size_t before = boards.size();
            all[i].board.waste_steps(card, [&](Board t) { boards.push_back(t); });
            kept += boards.size() > before;
        }
    }
    return all;
}

bool wins_endgame(const Board& board, const vector<int>& waste, int size,
                  std::set<std::string>& seen) {
    if (!size) return true;
    if (seen.size() > 2000 || !seen.emplace((const char*)&board, sizeof board).second) return false;
    bool won = false;
    board.waste_steps(waste[size - 1],
                      [&](Board t) { won = won || wins_endgame(t, waste, size - 1, seen); });
    for (int s = 0; s < 4 && !won; s++)
        board.column_steps(s, [&](Board t) { won = won || wins_endgame(t, waste, size, seen); });
    return won;
}

float chance(float value) { return 1 / (1 + std::exp(-value)); }

// Plays a game and returns its result: 1, 0, or the chance of a win if it stopped early. With
// `close`, it adds to the gradient, and collects the positions that could have gone either way.
float play(Game game, vector<Game>* close) {
    static Rows rows[92];
    static Sums sums[92];
    float values[92], bests[92];
    auto& [board, features, stock, drawn] = game;
    bool learning = close;
    board.join();
    int turns = 0;
    float result = -1;
    for (; drawn < 92 && result < 0; turns++) {
        features.stock = 92 - drawn;
        features.count_columns();
        auto& all = choices(board, features);
        Choice choice = *std::max_element(all.begin(), all.end(),
                                          [](auto& a, auto& b) { return a.value < b.value; });
        bests[turns] = chance(choice.value);
        if (learning && std::abs(choice.value) < 2.5f) close->push_back(game);
        if (learning && uniform() < EXPLORE) choice = all[randomness() % all.size()];
        board = choice.board;
        rows[turns].clear();
        features.waste_rows(choice.size, rows[turns]);
        features.board_rows(choice.size, board, rows[turns]);
        sums[turns] = Sums(), sums[turns].add_rows(rows[turns]);
        sums[turns].finish();
        values[turns] = chance(choice.value);
        features.waste.resize(choice.size);
        features.waste.push_back(stock[drawn]);
        features.seen.add(stock[drawn++], 1);
        // A game that is as good as over teaches little, so most of those stop early.
        if (learning && std::abs(choice.value) > 6 && uniform() < 0.15f) result = values[turns];
    }
    if (result < 0) {
        std::set<std::string> seen;
        result = wins_endgame(board, features.waste, features.waste.size(), seen);
    }
    float target = result;
    for (int turn = turns - 1; learning && turn >= 0; turn--) {
        sums[turn].backpropagate(rows[turn], values[turn] - target);
        target = bests[turn] + LAMBDA * (target - values[turn]);
        target = clamp(target, 0.f, 1.f);
    }
    return result;
}

int main(int, char** arguments) {
    long games = atol(arguments[1]);
    float rate = atof(arguments[2]);
    randomize(randomness);
    double won[2] = {}, tried[2] = {};
    uint8_t deal[104];
    for (long game = 1; game <= games && fread(deal, 104, 1, stdin); game++) {
        soft = game % 5 == 0;
        if (game % 16 == 1) won[soft] += play(Game(deal), nullptr), tried[soft]++;
        // Most games are easy, so close positions are played again with the stock shuffled.
        vector<Game> close;
        play(Game(deal), &close);
        for (int again = 0; again < REPLAYS && !close.empty(); again++) {
            Game replay = close[randomness() % close.size()];
            std::shuffle(replay.stock + replay.drawn, replay.stock + 92, randomness);
            play(replay, &close);
        }
        if (game % GAMES_PER_STEP == 0) adam_step(rate * (1.005f - float(game) / games));
        if (game % (games / 10) == 0) {
            fprintf(stderr, "%ld games: classic %.1f%%, soft %.1f%%\n", game,
                    100 * won[0] / tried[0], 100 * won[1] / tried[1]);
            won[0] = won[1] = tried[0] = tried[1] = 0;
        }
    }
    fwrite(weights.all(), sizeof(float), Weights::SIZE, stdout);
}
