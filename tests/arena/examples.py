"""A request of each kind, for the tests and the benchmark that walk the command table.

They expect the tournaments `big` (blind), `opened`, `past` (closed) and `spare`, entrants p0
to p999, a ban of 198.51.100.7, a login as p0, the admin token, and a casual game in hand,
whose id and key fill the braces.
"""

from tests.big_store import token_of
from tests.wire import ADMIN

EXAMPLES = {
    "new": "new",
    "auto": "auto",
    "hint": "hint",
    "board": "board",
    "state": "state",
    "resign": "resign",
    "resume": "resume {game} key={key}",
    "journal": "journal {game}",
    "verify": "verify seed=1 moves=d",
    "games": "games player=p1",
    "best": "best done",
    "watch": "watch {game}",
    "unwatch": "unwatch",
    "register": "register newcomer",
    "login": f"login p0 {token_of('p0')}",
    "tournaments": "tournaments",
    "tournament show": "tournament show past",
    "tournament games": "tournament games past",
    "tournament rulings": "tournament rulings big",
    "standings": "standings big",
    "next": "next big",
    "enter": "enter opened",
    "submit": "submit opened seed=1 moves=-",
    "admin": f"admin {ADMIN}",
    "tournament create": "tournament create further kind=blind deals=100000",
    "tournament invite": "tournament invite big p1",
    "tournament remove": "tournament remove opened p1",
    "tournament extend": "tournament extend big p1 closes=9001-01-01T00:00:00Z",
    "tournament retry": "tournament retry big p1",
    "tournament activity": "tournament activity past p1",
    "tournament set": "tournament set big closes=9000-06-01T00:00:00Z",
    "tournament delete": "tournament delete spare",
    "tournament close": "tournament close past",
    "player reset": "player reset p1",
    "who": "who",
    "kick": "kick p1",
    "ban": "ban 203.0.113.0/24",
    "unban": "unban 198.51.100.7",
    "bans": "bans",
    "player delete": "player delete p999",
    "game delete": "game delete {game}",
    "prune": "prune before=2001-01-01T00:00:00Z",
    "set": "set format=text",
    "rules": "rules",
    "help": "help",
    "ping": "ping",
    "quit": "quit",
}
