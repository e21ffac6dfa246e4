#!/usr/bin/env node
// Scores when it can, and gathers lone cards onto other columns to make spaces for the waste.
const readline = require("node:readline");

function choose(position) {
  const legal = position.legal.split(",");
  const columns = position.tableau.split("/").map((c) => (c === "-" ? [] : c.split(",")));
  const size = (column) => columns[column - 1].length;

  function worth(move) {
    if (move === "d") return 1;
    const [from, to] = move.split(/[-x]/);
    if (to === "f") return 5;
    if (from === "w") return size(to) > 0 ? 4 : 2;
    return size(from) === 1 && size(to) > 0 ? 3 : 0;
  }

  const best = legal.reduce((a, b) => (worth(b) > worth(a) ? b : a));
  return worth(best) > 0 ? best : "resign";
}

readline.createInterface({ input: process.stdin }).on("line", (line) => {
  const position = Object.fromEntries(line.split(" ").map((field) => field.split("=")));
  if (position.status === "playing") console.log(choose(position));
});
