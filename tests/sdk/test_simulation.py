"""`Position.after`, `sample` and `of` against real games, and a bot played in this process."""

import runpy
from random import Random

import pytest
from msgspec.structs import replace

from busyaces import Game, Journal, JournalError, Refusal, verify_journal
from busyaces.game.cards import NAMES
from busyaces.game.moves import MOVES
from busyaces_client import Bot, Client, Position
from busyaces_client.bots.builtin import STRATEGIES, BuiltInBot
from busyaces_client.bots.local import play_out, prompt_of
from busyaces_client.sdk.position import from_line
from tests.bots.scripts import EXAMPLES

variants = pytest.mark.parametrize("variant", ["classic", "soft"])


def walk(seed, variant, chance=0.1):
    """Yield a game before each of its moves, with that move. Most are greedy, some random."""
    game, rng = Game(seed, variant), Random(seed)
    while game.legal() and game.n < 500:
        greedy = STRATEGIES["greedy"](game.view(), game.n)
        move = greedy.text if greedy and rng.random() >= chance else rng.choice(game.legal())
        yield game, move
        game.play(move)


def outcome(play, move):
    try:
        return play(move)
    except Refusal as refusal:
        return refusal.code, refusal.message


@variants
def test_after_leads_to_the_position_that_a_bot_is_sent_next(variant):
    ends = set()
    for seed in range(1, 13):
        for game, move in walk(seed, variant, chance=seed % 2 / 10):
            twin = game.copy()
            card = twin.play(move)
            after = Position.of(game).after(move, card=card if move == "d" else None)
            assert after == Position.of(twin) == from_line(prompt_of(twin).line(None))
            assert (after.move, after.card) == (move, card)
        ends.add(after.status)
    assert ends >= {"won", "lost"}


@variants
def test_after_refuses_what_the_game_refuses(variant):
    rng, moves = Random(1), [move for move in MOVES if move not in "du"]
    for game, _ in walk(3, variant):
        position = Position.of(game)
        for move in set(rng.sample(moves, 5)) - set(position.legal):
            assert outcome(position.after, move) == outcome(game.play, move)


@variants
@pytest.mark.parametrize("seed", [1, 2, 3])
def test_a_sample_with_the_true_stock_plays_out_as_the_real_game(variant, seed):
    class TrueOrder:
        def shuffle(self, cards):
            assert sorted(cards) == sorted(game.stock)
            cards[:] = game.stock

    samples = []
    for game, move in walk(seed, variant):
        position = Position.of(game)
        if game.n % 40 == 0:
            samples.append(position.sample(TrueOrder()))
        for sample in samples:
            assert Position.of(sample) == position
            sample.play(move)
    assert {(it.status, it.score, it.n) for it in samples} == {(game.status, game.score, game.n)}


def test_the_generator_alone_decides_the_order_of_a_sample():
    game = Game(1)
    position = Position.of(game)
    game.stock.reverse()
    assert Position.of(game) == position
    assert position.seed is None
    first, again, other = (position.sample(Random(seed)).stock for seed in (1, 1, 2))
    assert first == again != other
    assert [NAMES[card] for card in sorted(first)] == position.unseen
    rng = Random(1)
    assert {position.sample(rng).play("d") for _ in range(800)} == set(position.unseen)


def test_a_sample_has_no_seed_no_journal_and_no_past():
    position = Position.of(Game(1)).after("d", card="AH").after("w-f")
    sample = position.sample(Random(1))
    assert sample.seed is None
    with pytest.raises(JournalError, match="a sampled game has no seed"):
        Journal.of(sample)
    for move in ("d", "1-11", "u", "u"):
        sample.play(move)
    assert Position.of(sample) == replace(position, n=6, move=None, card=None)
    with pytest.raises(Refusal, match="no move to take back"):
        sample.play("u")


@pytest.mark.parametrize(
    ("move", "card", "message"),
    [
        ("d", None, "a draw needs its card"),
        ("d", "10h", "'10h' is not a card: cards look like"),
        ("d", "KC", "KC cannot be drawn: both have been seen"),
        ("1-11", "6C", "1-11 moves 3D: only a draw needs card="),
        ("0-11", None, "columns are numbered 1 to 12"),
        ("u", None, "there is no move to take back"),
    ],
)
def test_mistakes_are_named(move, card, message):
    with pytest.raises(Refusal, match=message):
        Position.of(Game(1)).after(move, card=card)


def test_positions_with_no_future():
    position = Position.of(Game(1))
    resigned = position.after("resign")
    assert (resigned.status, resigned.legal) == ("resigned", ())
    for play in (resigned.after, resigned.sample(Random(1)).play):
        assert outcome(play, "d") == ("game-over", "the game is over: it was resigned")
    with pytest.raises(ValueError, match="its stock has 5 cards, but 92 are unseen"):
        replace(position, stock=5).sample(Random(1))
    with pytest.raises(TypeError, match=r"such as random.Random\(1\)"):
        position.sample(1)
    for card in position.unseen:
        position = position.after("d", card=card)
    assert outcome(position.after, "d")[1] == "the stock is empty, and there is no redeal"
    assert position.unseen == []


async def test_after_agrees_with_a_server(server):
    async with Client(server.address) as client:
        position = await client.new(seed=2, variant="soft")
        for _, move in walk(2, "soft"):
            before, position = position, await client.play(move)
            assert before.after(move, card=position.card) == position


class Scripted(Bot):
    def __init__(self, *answers):
        self.answers, self.ends = iter(answers), []

    def choose(self, position):
        return next(self.answers)

    def game_over(self, position):
        self.ends.append((position.status, position.n))


def test_a_bot_plays_in_this_process():
    bot = Scripted("d", "w-11", "resign", "resign")
    assert verify_journal(Journal.of(bot.play(Game(1)))).n == 2
    bot.play(Position.of(Game(1)).after("1-11").sample(Random(1)))
    assert bot.ends == [("resigned", 2), ("resigned", 1)]
    assert Scripted(*["1-11", "11-1"] * 5001).play(Game(1)).n == 10_000


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        ("w-f", "6C cannot go"),
        ("u", "a bot has no undo"),
        (None, "None is not a move: choose must return"),
    ],
)
def test_a_bad_answer_in_this_process_raises(answer, message):
    with pytest.raises(Refusal, match=message):
        Scripted("d", answer).play(Game(1))


@pytest.mark.parametrize(("variant", "seed"), [("classic", 6), ("soft", 8)])
def test_the_planner_wins_a_deal_that_greedy_loses(variant, seed):
    play_out(greedys := Game(seed, variant), BuiltInBot("greedy"))
    planner = runpy.run_path(EXAMPLES / "planner.py")["Planner"](tries=6)
    assert (greedys.status, planner.play(Game(seed, variant)).status) == ("lost", "won")


def test_the_planner_is_short_and_imports_only_promised_names():
    lines = (EXAMPLES / "planner.py").read_text().splitlines()
    assert len(lines) < 100
    assert [line for line in lines if "busyaces" in line] == ["from busyaces_client import Bot"]
