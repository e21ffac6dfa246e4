// A game in self-play, and the rows of the network that its position selects.
#pragma once
#include "network.h"
#include "board.h"

using std::clamp, std::min, std::vector;

inline std::mt19937 randomness(1);
inline float uniform() { return std::uniform_real_distribution<float>()(randomness); }

// The features of busyaces.solver.expert.evaluation. Each name in capitals is the first row of a
// block that is described there, and fit.py supplies its value.
struct Features {
    CardSet seen;
    int stock;
    vector<int> waste, now, end;
    int states[64];
    CardSet out;

    void count_columns() {
        CardSet all = {2 * ONE_OF_EACH}, cards = seen;
        now.clear(), end.clear();
        for (int card : waste) {
            all.add(card, -1), cards.add(card, -1);
            now.push_back(columns_to_lift(cards, card)), end.push_back(columns_to_lift(all, card));
        }
    }
    void waste_rows(int size, Rows& rows) {
        int stage = stock / 8, peak_now = 0, peak_end = 0;
        CardSet above;
        out = seen;
        for (int j = size - 1; j >= 0; j--) {
            static const int DEPTHS[] = {0, 1, 2, 3, 4, 4, 5, 5, 5, 6, 6, 6, 6,
                                         7, 7, 7, 7, 7, 8, 8, 8, 8, 8, 8, 8, 9};
            int card = waste[j], rank = card & 15, depth = DEPTHS[min(size - 1 - j, 25)];
            int n = clamp(now[j] - 7, 0, 11), e = clamp(end[j] - 4, 0, 11);
            int rise_now = j ? clamp(now[j] - now[j - 1], -1, 1) : 0;
            int rise_end = j ? clamp(end[j] - end[j - 1], -1, 1) : 0;
            int order =
                !!above.copies(card - 1) + 2 * !!above.copies(card) + 4 * !!above.copies(card + 1);
            peak_now = std::max(peak_now, n), peak_end = std::max(peak_end, e);
            rows.add(card >> 4, {DEPTH + rank * 10 + depth, BARRIER + rank * 12 + peak_now,
                                 RISE + (rise_end * 3 + rise_now + 4) * 10 + depth,
                                 RANK_AT_END + rank * 12 + e, ORDER + rank * 8 + order});
            rows.add(4, {COLUMNS_NOW + n * 10 + depth, COLUMNS_AT_END + e * 12 + stage,
                         COLUMNS_BOTH + e * 12 + n});
            above.add(card, 1), out.add(card, -1);
        }
        rows.add(4, {STOCK + stock * 2 + soft, WASTE_SIZE + min(size, 47),
                     PEAK_NOW + peak_now * 12 + stage, PEAK_AT_END + peak_end * 12 + stage});
        for (int s = 0; s < 4; s++) {
            int* state = states + 16 * s;
            for (int r = 1; r <= 13; r++)
                state[r] = min(out.copies(16 * s + r) * 3 + above.copies(16 * s + r), 5);
            state[14] = 6;
            for (int r = 1; r < 13; r++)
                rows.add(s, {PAIR + (r - 1) * 36 + state[r] * 6 + state[r + 1]});
            rows.add(s, {STAGE + stock / 4 * 2 + soft});
        }
    }
    // Call `waste_rows` with the same size first.
    void board_rows(int size, const Board& board, Rows& rows) const {
        for (int s = 0; s < 4; s++) {
            const Suit& suit = board.suits[s];
            rows.add(s, {FOUNDATIONS + suit.high * 14 + suit.low});
            rows.add(s, {JOIN_EMPTIES + min(suit.empties_to_join(), 5)});
            for (int i = 0; i < suit.columns; i++) {
                int t = top(suit.runs[i]), b = bottom(suit.runs[i]), card = 16 * s + b;
                rows.add(s, {RUN + t * 14 + b});
                rows.add(s,
                         {GAP + min(b - t, 8) * 21 + states[card + 1] * 3 + out.copies(card + 2)});
            }
        }
        int empties = min(board.empties(), 7), next = size ? clamp(now[size - 1] - 7, 0, 11) : 0;
        rows.add(4, {EMPTIES + empties * 12 + stock / 8});
        rows.add(4, {SLACK + empties * 12 + next});
    }
};

struct Game {
    Board board;
    Features features;
    uint8_t stock[92];
    int drawn = 0;

    explicit Game(const uint8_t* deal) {
        for (int i = 0; i < 12; i++) {
            board.suits[deal[i] >> 4].add(deal[i] & 15, deal[i] & 15);
            features.seen.add(deal[i], 1);
        }
        for (auto& suit : board.suits) suit.put_spares_up();
        std::copy_n(deal + 12, 92, stock);
    }
};
