// screens.cjs - run terminal output through xterm.js, and print the screens that result.
//
// Reads a JSON array of runs. A run is an array of steps: output, or a size as [COLS, ROWS], with
// which it starts. Writes a JSON array of screens, in the form of `describe` in terminal_vs_xterm.c.

// The addon reads its tables from the start of a Buffer's memory, so that must not be shared.
Buffer.poolSize = 0;

const { Terminal } = require("@xterm/headless");
const { UnicodeGraphemesAddon } = require("@xterm/addon-unicode-graphemes");

// In the order of the bits in style.h.
const ATTRIBUTES = ["Bold", "Dim", "Italic", "Blink", "Inverse", "Invisible", "Strikethrough", "Overline"];

function styleOf(cell) {
  const colour = (mode, value) => (mode ? mode | value : 0);
  const underline = cell.isUnderline() ? cell.getUnderlineStyle() : 0;
  const bits = ATTRIBUTES.reduce((sum, name, i) => sum | (cell[`is${name}`]() ? 1 << i : 0), underline << 8);

  return [bits, colour(cell.getFgColorMode(), cell.getFgColor()), colour(cell.getBgColorMode(), cell.getBgColor())]
    .map((number) => number.toString(16))
    .join();
}

function describe(term) {
  const buffer = term.buffer.active;
  let text = `${Math.min(buffer.cursorX, term.cols - 1)},${buffer.cursorY} ${buffer.type}\n`;

  for (let y = 0; y < term.rows; y++) {
    const line = buffer.getLine(buffer.baseY + y);

    for (let x = 0, last = "0,0,0"; x < term.cols; x++) {
      const cell = line.getCell(x);
      const style = cell.getWidth() ? styleOf(cell) : last;

      if (style !== last) text += `{${style}}`;
      text += cell.getWidth() ? cell.getChars() || " " : "<";
      last = style;
    }
    text += "|\n";
  }
  return text;
}

async function run([[cols, rows], ...steps]) {
  const term = new Terminal({ cols, rows, allowProposedApi: true, reflowCursorLine: true, logLevel: "off" });

  term.loadAddon(new UnicodeGraphemesAddon());
  for (const step of steps) {
    if (Array.isArray(step)) term.resize(...step);
    else await new Promise((done) => term.write(step, done));
  }
  return describe(term);
}

Promise.all(JSON.parse(require("fs").readFileSync(0, "utf8")).map(run)).then((screens) =>
  console.log(JSON.stringify(screens)),
);
