import random

import pytest

from busyaces.store import game_rows
from busyaces.store.records import DONE, Append, GameRecord
from busyaces.store.sqlite import dialect, file
from busyaces.store.sqlite.kept_rows import KeptRows
from busyaces.store.sqlite.move_log import MoveLog


@pytest.mark.parametrize("seed", range(5))
def test_a_crash_at_any_point_of_folding_loses_and_doubles_nothing(seed, monkeypatch):
    monkeypatch.setattr("busyaces.store.sqlite.move_log._GAMES_A_FOLD", 2)
    rng, connection = random.Random(seed), file.open_to_write(":memory:")
    log = MoveLog(connection, KeptRows())
    model = {f"g{i}": GameRecord(f"g{i}", "1", "classic", deadline=0.0) for i in range(7)}
    log.recover()
    log.commit([], list(model.values()), 0)
    for _ in range(400):
        step, earlier = rng.random(), log.heads(model)
        if step < 0.1:
            log = MoveLog(connection, KeptRows())
            log.recover()
        elif step < 0.4:
            log.fold(at_once=True)
        else:
            appends = []
            for game in rng.sample(list(model.values()), 3):
                moves = bytes(rng.sample(range(200), rng.randrange(game.status == "lost", 3)))
                was = game.n
                game.moves, game.n = game.moves + moves, was + len(moves)
                game.deadline += 1
                if moves:
                    game.status = "lost" if step > 0.85 else "playing"
                appends.append(
                    Append(game.id, 1, was, moves, game.n, game.status, 0, None, game.deadline)
                )
            assert log.commit(appends, [], 0) == [DONE] * 3
        for row in dialect.rows(connection, game_rows.SELECT, []):
            found = game_rows.record_of(row)
            # A read takes the heads first, so a fold may come between the two.
            if head := (earlier if 0.25 < step < 0.4 else log.heads(model)).get(found.id):
                head.bring_up_to_date(found)
            found.finished = None
            assert found == model[found.id]
    for _ in range(3):
        while log.fold(at_once=True):
            pass
    assert connection.execute("SELECT count(*) FROM log").fetchone() == (0,)
    assert not log._heads
    connection.close()
