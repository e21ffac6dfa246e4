/* The `ok` line that follows a move. move_reply.py is its twin, and describes the arguments.
 *
 * It reads only a game and its moves, never anything that a client sent. It checks them all the
 * same, so that no argument can make it read or write outside its arrays.
 */
#define Py_LIMITED_API 0x030B0000
#include <Python.h>
#include <string.h>

enum { COLUMNS = 12, FOUNDATIONS = 8, KING = 13, DECK_SIZE = 104, LAST_CARD = 63 };
enum { MAX_MOVES = 10000, MOVES_OF_A_TURN = 64, MAX_WORD = 16, MAX_LISTED_MOVE = MAX_WORD + 3 };
/* A column may hold 13 cards, so there are at most 12 * 11 * 13 runs of 11 characters. */
enum { MAX_TEXT = 24 * 1024 };

enum { IS_JSON, WITH_POSITION, GAME, MOVES, CARD, CLOCK_LEFT, REASON, ALWAYS_LISTS, ARGUMENTS };

/* The attributes that are read. Their names are made once, since that takes longer than reading. */
enum { N, STATUS, SCORE, VARIANT, STOCK, PILES, TEXT, ATTRIBUTES };
static const char *const SPELLINGS[] = {"n", "status", "score", "variant", "stock", "piles", "text"};
static PyObject *names[ATTRIBUTES];

typedef struct {
    int is_soft, is_playing, stock, waste_size;
    int waste[DECK_SIZE], wanted[FOUNDATIONS], tops[COLUMNS + 1], bottoms[COLUMNS + 1];
} Position;

typedef struct {
    char *end;
    int is_json;
} Text;

static int rank_of(int card) { return card & 15; }

static int is_card(int card) { return rank_of(card) >= 1 && rank_of(card) <= KING; }

/* Gives -1 unless it is a whole number from 0 to `most`. */
static int read_number(PyObject *object, int most) {
    long number = object && PyLong_CheckExact(object) ? PyLong_AsLong(object) : -1;
    return number < 0 || number > most ? -1 : (int)number;
}

/* Gives the number of items, or -1 unless this is a list of at most so many numbers below 64. */
static int read_cards(PyObject *list, int *cards, int most) {
    Py_ssize_t size = PyList_CheckExact(list) ? PyList_Size(list) : -1;
    if (size > most) return -1;
    for (Py_ssize_t i = 0; i < size; i++)
        if ((cards[i] = read_number(PyList_GetItem(list, i), LAST_CARD)) < 0) return -1;
    return (int)size;
}

/* From here on, a function that gives 0 has met something that no game has. */
static int read_piles(PyObject *piles, Position *p) {
    if (!piles || !PyTuple_CheckExact(piles) || PyTuple_Size(piles) != 4) return 0;
    if ((p->waste_size = read_cards(PyTuple_GetItem(piles, 0), p->waste, DECK_SIZE)) < 0) return 0;
    for (int i = 0; i < p->waste_size; i++)
        if (!is_card(p->waste[i])) return 0;
    PyObject *array = PyTuple_GetItem(piles, 1);
    if (!PyByteArray_Check(array) || PyByteArray_Size(array) != FOUNDATIONS) return 0;
    const unsigned char *wanted = (const unsigned char *)PyByteArray_AsString(array);
    for (int i = 0; i < FOUNDATIONS; i++) {
        p->wanted[i] = wanted[i];
        if (wanted[i] > LAST_CARD || !rank_of(wanted[i]) || rank_of(wanted[i]) > KING + 1) return 0;
    }
    if (read_cards(PyTuple_GetItem(piles, 2), p->tops, COLUMNS + 1) != COLUMNS + 1) return 0;
    if (read_cards(PyTuple_GetItem(piles, 3), p->bottoms, COLUMNS + 1) != COLUMNS + 1) return 0;
    for (int column = 1; column <= COLUMNS; column++) {
        int top = p->tops[column], bottom = p->bottoms[column];
        int is_run = is_card(top) && is_card(bottom) && top <= bottom && top >> 4 == bottom >> 4;
        if (!is_run && (top || bottom)) return 0;
    }
    return 1;
}

static int has_word(PyObject *object, int attribute, const char *word) {
    PyObject *value = PyObject_GetAttr(object, names[attribute]);
    int is_equal = value && PyUnicode_Check(value) && !PyUnicode_CompareWithASCIIString(value, word);
    Py_XDECREF(value);
    return is_equal;
}

static int read_position(PyObject *game, Position *p) {
    p->is_soft = has_word(game, VARIANT, "soft");
    if (PyErr_Occurred()) return 0;
    p->is_playing = has_word(game, STATUS, "playing");
    if (PyErr_Occurred()) return 0;
    PyObject *stock = PyObject_GetAttr(game, names[STOCK]);
    Py_ssize_t size = stock && PyByteArray_Check(stock) ? PyByteArray_Size(stock) : -1;
    Py_XDECREF(stock);
    if (size < 0 || size > DECK_SIZE) return 0;
    p->stock = (int)size;
    PyObject *piles = PyObject_CallMethodObjArgs(game, names[PILES], NULL);
    int is_read = read_piles(piles, p);
    Py_XDECREF(piles);
    return is_read;
}

static inline void put(Text *restrict t, const char *words) {
    size_t size = strlen(words);
    memcpy(t->end, words, size);
    t->end += size;
}

static inline void put_either(Text *restrict t, const char *text, const char *json) {
    if (t->is_json) put(t, json);
    else put(t, text);
}

static void put_number(Text *restrict t, int number) {
    if (number >= 10) put_number(t, number / 10);
    *t->end++ = (char)('0' + number % 10);
}

/* This and the next end with a comma, which `end_list` takes back after the last item. */
static inline void put_card(Text *restrict t, int card) {
    char *name = t->end + t->is_json;
    put_either(t, "..,", "\"..\",");
    name[0] = "-A23456789TJQK--"[rank_of(card)];
    name[1] = "CDHS"[card >> 4];
}

/* Source 0 is the waste, and target 0 a foundation. */
static void put_move(Text *restrict t, int source, int target, int count) {
    put_either(t, "", "\"");
    if (source) put_number(t, source);
    else put(t, "w");
    put(t, "-");
    if (target) put_number(t, target);
    else put(t, "f");
    if (count > 1) {
        put(t, "x");
        put_number(t, count);
    }
    put_either(t, ",", "\",");
}

static void end_list(Text *restrict t) {
    if (t->end[-1] == ',') t->end--;
    else put_either(t, "-", "");
    put_either(t, "", "]");
}

/* A set of columns is a number, with bit 1 for column 1, as in game/legal_moves.py. */
static void put_legal(Text *restrict t, const Position *p) {
    const int *tops = p->tops;
    unsigned short with_top[LAST_CARD + 1] = {0};
    for (int column = 1; column <= COLUMNS; column++) with_top[tops[column]] |= 1 << column;
    unsigned empty = with_top[0];
    int turned = p->waste_size ? p->waste[p->waste_size - 1] : 0;
    unsigned long long wanted = 0;
    for (int i = 0; i < FOUNDATIONS; i++) wanted |= 1ULL << p->wanted[i];
    for (int source = 0; source <= COLUMNS; source++)
        if (wanted >> (source ? tops[source] : turned) & 1) put_move(t, source, 0, 1);
    unsigned targets = turned ? with_top[turned + 1] | empty : 0;
    for (; targets; targets &= targets - 1) put_move(t, 0, __builtin_ctz(targets), 1);
    if (p->stock) put_either(t, "d,", "\"d\",");
    for (int source = 1; source <= COLUMNS; source++) {
        if (!tops[source]) continue;
        int longest = p->is_soft ? p->bottoms[source] - tops[source] + 1 : 1;
        targets = empty;
        for (int count = 1; count <= longest; count++) targets |= with_top[tops[source] + count];
        for (; targets; targets &= targets - 1) {
            int target = __builtin_ctz(targets);
            if (tops[target]) put_move(t, source, target, tops[target] - tops[source]);
            else for (int count = 1; count <= longest; count++) put_move(t, source, target, count);
        }
    }
}

static void put_position(Text *restrict t, const Position *p) {
    put_either(t, " stock=", ",\"stock\":");
    put_number(t, p->stock);
    put_either(t, " waste=", ",\"waste\":[");
    for (int i = 0; i < p->waste_size; i++) put_card(t, p->waste[i]);
    end_list(t);
    put_either(t, " foundations=", ",\"foundations\":[");
    for (int i = 0; i < FOUNDATIONS; i++) {
        if (rank_of(p->wanted[i]) > 1) put_card(t, p->wanted[i] - 1);
        else put_either(t, "-,", "null,");
    }
    end_list(t);
    put_either(t, " tableau=", ",\"tableau\":[");
    for (int column = 1; column <= COLUMNS; column++) {
        put_either(t, "", "[");
        for (int card = p->bottoms[column]; card && card >= p->tops[column]; card--)
            put_card(t, card);
        end_list(t);
        if (column < COLUMNS) put_either(t, "/", ",");
    }
    put_either(t, " legal=", "],\"legal\":[");
    if (p->is_playing) put_legal(t, p);
    end_list(t);
}

static int put_word(Text *restrict t, PyObject *word) {
    Py_ssize_t size;
    const char *letters = word ? PyUnicode_AsUTF8AndSize(word, &size) : NULL;
    if (!letters || size > MAX_WORD) return 0;
    put_either(t, "", "\"");
    put(t, letters);
    put_either(t, "", "\"");
    return 1;
}

/* It is a word or a count. */
static int put_attribute(Text *restrict t, PyObject *object, int attribute) {
    PyObject *value = PyObject_GetAttr(object, names[attribute]);
    int number = read_number(value, MAX_MOVES);
    if (number >= 0) put_number(t, number);
    int is_put = number >= 0 || put_word(t, value);
    Py_XDECREF(value);
    return is_put;
}

static int put_move_at(Text *restrict t, PyObject *moves, Py_ssize_t place) {
    PyObject *move = PySequence_GetItem(moves, place);
    int is_put = move && put_attribute(t, move, TEXT);
    Py_XDECREF(move);
    return is_put;
}

static int put_last_move(Text *restrict t, PyObject *moves, Py_ssize_t count, int card) {
    put_either(t, " move=", ",\"move\":");
    if (!count) put_either(t, "-", "null");
    else if (!put_move_at(t, moves, count - 1)) return 0;
    put_either(t, " card=", ",\"card\":");
    if (card < 0 || !is_card(card)) {
        put_either(t, "-", "null");
        return card == 0;
    }
    put_card(t, card);
    t->end--;
    return 1;
}

/* It has no zeros at the end, but for the one by which JSON marks a whole number as a float. */
static int put_seconds(Text *restrict t, PyObject *seconds) {
    double value = PyFloat_AsDouble(seconds);
    if (!(value >= 0 && value < INT_MAX)) return 0;
    long long milliseconds = (long long)(value * 1000 + 0.5);
    put_number(t, (int)(milliseconds / 1000));
    int rest = (int)(milliseconds % 1000);
    if (rest) put(t, ".");
    else put_either(t, "", ".0");
    for (; rest; rest = rest % 100 * 10) put_number(t, rest / 100);
    return 1;
}

static int put_moves(Text *restrict t, PyObject *moves, Py_ssize_t count) {
    put_either(t, " moves=", ",\"moves\":[");
    for (Py_ssize_t i = 0; i < count; i++) {
        if (!put_move_at(t, moves, i)) return 0;
        put(t, ",");
    }
    end_list(t);
    return 1;
}

static int put_line(Text *restrict t, PyObject *const *args, Py_ssize_t moves) {
    put_either(t, "ok n=", "{\"type\":\"ok\",\"n\":");
    if (!put_attribute(t, args[GAME], N)) return 0;
    put_either(t, " status=", ",\"status\":");
    if (!put_attribute(t, args[GAME], STATUS)) return 0;
    put_either(t, " score=", ",\"score\":");
    if (!put_attribute(t, args[GAME], SCORE)) return 0;
    if (!put_last_move(t, args[MOVES], moves, read_number(args[CARD], LAST_CARD))) return 0;
    if (args[REASON] != Py_None) {
        put_either(t, " reason=", ",\"reason\":");
        if (!put_word(t, args[REASON])) return 0;
    }
    if (args[CLOCK_LEFT] != Py_None) {
        put_either(t, " clock_left=", ",\"clock_left\":");
        if (!put_seconds(t, args[CLOCK_LEFT])) return 0;
    }
    int is_listed = moves > 1 || args[ALWAYS_LISTS] == Py_True;
    if (is_listed && !put_moves(t, args[MOVES], moves)) return 0;
    if (args[WITH_POSITION] == Py_True) {
        Position position;
        if (!read_position(args[GAME], &position)) return 0;
        put_position(t, &position);
    }
    put_either(t, "\n", "}\n");
    return 1;
}

static PyObject *not_a_game(void) {
    PyErr_SetString(PyExc_ValueError, "this is not a game and its moves");
    return NULL;
}

static PyObject *line(PyObject *Py_UNUSED(module), PyObject *const *args, Py_ssize_t count) {
    if (count != ARGUMENTS) return not_a_game();
    Py_ssize_t moves = PySequence_Size(args[MOVES]);
    if (moves < 0 || moves > MAX_MOVES) return not_a_game();
    char usual[MAX_TEXT + MOVES_OF_A_TURN * MAX_LISTED_MOVE];
    size_t size = MAX_TEXT + moves * MAX_LISTED_MOVE;
    char *buffer = size <= sizeof usual ? usual : PyMem_Malloc(size);
    if (!buffer) return PyErr_NoMemory();
    Text text = {buffer, args[IS_JSON] == Py_True};
    PyObject *reply = put_line(&text, args, moves)
                          ? PyUnicode_DecodeASCII(buffer, text.end - buffer, NULL)
                          : not_a_game();
    if (buffer != usual) PyMem_Free(buffer);
    return reply;
}

static PyMethodDef functions[] = {
    {"line", (PyCFunction)(void (*)(void))line, METH_FASTCALL, NULL},
    {NULL, NULL, 0, NULL},
};

static PyModuleDef module = {PyModuleDef_HEAD_INIT, .m_name = "_move_reply", .m_methods = functions};

PyMODINIT_FUNC PyInit__move_reply(void) {
    for (int i = 0; i < ATTRIBUTES; i++)
        if (!(names[i] = PyUnicode_InternFromString(SPELLINGS[i]))) return NULL;
    return PyModuleDef_Init(&module);
}
