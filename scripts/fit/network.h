// The network of busyaces.solver.expert.network in floats, with its gradient.
#pragma once
#include <algorithm>
#include <cmath>
#include <random>

// A row of weights, which the compiler keeps in vector registers.
// SUIT_LANES, BOARD_LANES, SUIT_ROWS and BOARD_ROWS are constants that fit.py supplies.
typedef float Block __attribute__((vector_size(64)));
template <int LANES> struct Row {
    Block blocks[LANES / 16] = {};

    float operator[](int lane) const { return blocks[lane / 16][lane % 16]; }
    float& operator[](int lane) { return reinterpret_cast<float*>(blocks)[lane]; }
    void add(const Row& row, float by = 1) {
        for (int i = 0; i < LANES / 16; i++) blocks[i] += by * row.blocks[i];
    }
    // This row, with 0 in each lane where the other is not positive.
    Row where(const Row& other) const {
        Row row;
        for (int i = 0; i < LANES / 16; i++) row.blocks[i] = other.blocks[i] > 0 ? blocks[i] : 0;
        return row;
    }
    float dot(const Row& other) const {
        Block products = {};
        for (int i = 0; i < LANES / 16; i++) products += blocks[i] * other.blocks[i];
        float sum = 0;
        for (int lane = 0; lane < 16; lane++) sum += products[lane];
        return sum;
    }
};
using SuitRow = Row<SUIT_LANES>;
using BoardRow = Row<BOARD_LANES>;

struct Weights {
    SuitRow suit[SUIT_ROWS];
    BoardRow board[BOARD_ROWS], hidden[SUIT_LANES], output;

    static constexpr int SIZE =
        SUIT_ROWS * SUIT_LANES + (BOARD_ROWS + SUIT_LANES + 1) * BOARD_LANES;
    float* all() { return reinterpret_cast<float*>(this); }
};
inline Weights weights, gradient;

// The rows that a position selects: a list for each suit, and a fifth for the whole board.
struct Rows {
    short of[5][320];
    int sizes[5] = {};

    void clear() { std::fill_n(sizes, 5, 0); }
    void add(int list, std::initializer_list<int> rows) {
        for (int row : rows) of[list][sizes[list]++] = row;
    }
};

// The sums in each layer of the network, for one position.
struct Sums {
    SuitRow suit[4], pooled;
    BoardRow board;

    void add_rows(const Rows& rows) {
        for (int s = 0; s < 4; s++) {
            SuitRow sum = suit[s];
            for (int i = 0; i < rows.sizes[s]; i++) sum.add(weights.suit[rows.of[s][i]]);
            suit[s] = sum;
        }
        BoardRow sum = board;
        for (int i = 0; i < rows.sizes[4]; i++) sum.add(weights.board[rows.of[4][i]]);
        board = sum;
    }
    float finish() {
        pooled = {};
        for (auto& sum : suit) pooled.add(sum.where(sum));
        BoardRow parts[4] = {board};  // Four sums, so that no addition waits for the last.
        for (int i = 0; i < SUIT_LANES; i += 4)
            for (int k = 0; k < 4; k++) parts[k].add(weights.hidden[i + k], pooled[i + k]);
        for (int k = 1; k < 4; k++) parts[0].add(parts[k]);
        board = parts[0];
        return board.where(board).dot(weights.output);
    }
    // Adds to the gradient, given the loss's derivative by the value. Call `finish` first.
    void backpropagate(const Rows& rows, float slope) const {
        gradient.output.add(board.where(board), slope);
        BoardRow back;
        back.add(weights.output.where(board), slope);
        for (int i = 0; i < rows.sizes[4]; i++) gradient.board[rows.of[4][i]].add(back);
        SuitRow pooled_back;
        for (int i = 0; i < SUIT_LANES; i++) {
            gradient.hidden[i].add(back, pooled[i]);
            pooled_back[i] = back.dot(weights.hidden[i]);
        }
        for (int s = 0; s < 4; s++) {
            SuitRow suit_back = pooled_back.where(suit[s]);
            for (int i = 0; i < rows.sizes[s]; i++) gradient.suit[rows.of[s][i]].add(suit_back);
        }
    }
};

inline void randomize(std::mt19937& random) {
    std::normal_distribution<float> normal;
    for (int i = 0; i < Weights::SIZE; i++) weights.all()[i] = 0.03f * normal(random);
    for (int lane = 0; lane < BOARD_LANES; lane++) {
        for (auto& row : weights.hidden) row[lane] = 0.1f * normal(random);
        weights.output[lane] = 0.2f * normal(random);
    }
}

// One step of Adam with weight decay. Clears the gradient.
inline void adam_step(float rate) {
    static Weights mean, square;
    static int steps;
    rate *= std::min(1.f, ++steps / 300.f);
    float *w = weights.all(), *g = gradient.all(), *m = mean.all(), *v = square.all();
    for (int i = 0; i < Weights::SIZE; i++) {
        m[i] += 0.1f * (g[i] - m[i]);
        v[i] += 0.002f * (g[i] * g[i] - v[i]);
        w[i] -= rate * (m[i] / (std::sqrt(v[i]) + 1e-3f) + 0.01f * w[i]);
        g[i] = 0;
    }
}
