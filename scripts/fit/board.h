// A copy of busyaces.solver.model that is fast enough for self-play. See there for explanations.
#pragma once
#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <vector>

constexpr int COLUMN_COUNT = 12, NEVER = 99;
inline bool soft;

inline int empties_to_move(int count) {
    return soft || count == 1 ? 0 : 32 - __builtin_clz(count - 1);
}

// A run is 16 * top + bottom, so that runs sort as they do in Python.
inline int top(int run) { return run >> 4; }
inline int bottom(int run) { return run & 15; }

struct Suit {
    uint8_t high = 0, low = 0, columns = 0, runs[13] = {};

    void add(int t, int b) {
        if (t > b) return;
        int i = columns++;
        for (; i && runs[i - 1] > 16 * t + b; i--) runs[i] = runs[i - 1];
        runs[i] = 16 * t + b;
    }
    void remove(int run) {
        int i = 0;
        while (runs[i] != run) i++;
        for (columns--; i < columns; i++) runs[i] = runs[i + 1];
        runs[columns] = 0;
    }
    void cut(int run, int new_top) { remove(run), add(new_top, bottom(run)); }
    void shift(int run, int onto) { cut(run, top(onto)), cut(onto, top(run)); }
    bool can_go_up(int rank) const { return rank == high + 1 || rank == low + 1; }
    bool is_spare(int rank) const { return can_go_up(rank) && rank <= low + 2; }
    void put_up(int rank) { (rank == high + 1 ? high : low) = rank; }
    void put_spares_up() {
        for (int i = 0; i < columns && top(runs[i]) <= low + 2; i++)
            if (int rank = top(runs[i]); can_go_up(rank))
                put_up(rank), cut(runs[i], rank + 1), i = -1;
    }
    // The empty columns that the easiest join needs. It also gives that join's two runs, if asked.
    int empties_to_join(int* run = nullptr, int* onto = nullptr) const {
        int shortest = NEVER;
        for (int i = 0; i < columns; i++)
            for (int j = i + 1; j < columns; j++) {
                int count = bottom(runs[i]) - top(runs[i]) + 1;
                if (top(runs[j]) != bottom(runs[i]) + 1 || count >= shortest) continue;
                shortest = count;
                if (run) *run = runs[i], *onto = runs[j];
            }
        return shortest == NEVER ? NEVER : empties_to_move(shortest);
    }
};

struct Board {
    Suit suits[4];

    bool operator==(const Board& other) const { return !memcmp(this, &other, sizeof other); }
    int empties() const {
        return COLUMN_COUNT - suits[0].columns - suits[1].columns - suits[2].columns -
               suits[3].columns;
    }
    void join() {
        for (int s = 0, run, onto; s < 4; s++)
            if (suits[s].empties_to_join(&run, &onto) <= empties())
                suits[s].shift(run, onto), s = -1;
    }
    Board with(int s, Suit suit) const {
        Board board = *this;
        suit.put_spares_up();
        board.suits[s] = suit;
        board.join();
        return board;
    }
    template <class Visit> void waste_steps(int card, Visit visit) const {
        int s = card >> 4, rank = card & 15;
        const Suit& suit = suits[s];
        Suit next = suit;
        if (suit.can_go_up(rank)) next.put_up(rank), visit(with(s, next));
        if (suit.is_spare(rank)) return;
        bool held = false;
        for (int i = 0; i < suit.columns; i++)
            if (top(suit.runs[i]) == rank + 1)
                held = true, next = suit, next.cut(suit.runs[i], rank), visit(with(s, next));
        if (!held && empties()) next = suit, next.add(rank, rank), visit(with(s, next));
    }
    template <class Visit> void column_steps(int s, Visit visit) const {
        const Suit& suit = suits[s];
        int rank = suit.high + 1, spare = empties();
        for (int i = 0; i < suit.columns; i++) {
            int run = suit.runs[i], t = top(run), b = bottom(run);
            Suit next = suit;
            if (t == rank || (t < rank && rank <= b && empties_to_move(rank - t) < spare)) {
                next.put_up(rank), next.cut(run, rank + 1), next.add(t, rank - 1);
                visit(with(s, next));
            }
            for (int j = i + 1; j < suit.columns; j++) {
                int onto = suit.runs[j];
                if (t < top(onto) && top(onto) <= b && b != bottom(onto) &&
                    empties_to_move(top(onto) - t) <= spare)
                    next = suit, next.shift(run, onto), visit(with(s, next));
            }
        }
    }
};

// Two bits for each card, which count its copies, as in busyaces.solver.model.card_sets.
using Bits = unsigned __int128;
constexpr Bits in_each_suit(uint32_t bits) {
    return bits | Bits(bits) << 32 | Bits(bits) << 64 | Bits(bits) << 96;
}
constexpr Bits ONE_OF_EACH = in_each_suit(0x5555554);
inline int bit_count(Bits bits) {
    return __builtin_popcountll(bits) + __builtin_popcountll(bits >> 64);
}

struct CardSet {
    Bits bits = 0;
    void add(int card, int count) { bits += Bits(count) << 2 * card; }
    int copies(int card) const { return bits >> 2 * card & 3; }
    uint32_t suit(int s) const { return bits >> 32 * s; }
};

inline int columns_to_lift(const CardSet& out, int card) {
    Bits layers = out.bits | (out.bits >> 1 & ONE_OF_EACH) | in_each_suit(3);
    uint32_t suit = layers >> 32 * (card >> 4), near = suit >> (2 * (card & 15) - 2);
    uint32_t lower = 0x5555554 & ((1 << 2 * (card & 15)) - 1);
    int below = near & 3, own = near >> 2 & 3, above = near >> 4 & 3;
    bool has_place = above > own || (below > own && (suit & lower) == lower);
    return bit_count(layers & ~(layers << 2)) - 8 + !has_place;
}
