// The Ace editor, with the blanks and the failing lines marked.
import { t } from "./common.js";

const { Range } = ace.require("ace/range");
const BEGIN = /^\s*#[\s*#=-]*begin\b/i;
const END = /^\s*#[\s*#=-]*end\b/i;
const CONTEXT_LINES = 3;

export class Editor {
  #ace;
  #blankMarkers = [];
  #failures = new Map(); // By task: the anchor that follows its line through edits, and its marker.

  constructor(element, source) {
    this.#ace = ace.edit(element, {
      value: source,
      mode: "ace/mode/python",
      theme: "ace/theme/one_dark",
      newLineMode: "unix",
      tabSize: 4,
      useSoftTabs: true,
      useWorker: false,
      wrap: true,
      showPrintMargin: false,
      showFoldWidgets: false,
      enableKeyboardAccessibility: true,
      textInputAriaLabel: t("Your code", "你的代码"),
    });
    this.#ace.renderer.setScrollMargin(8, 8);
    this.#ace.commands.removeCommands(["showSettingsMenu", "gotoline"]);
    this.#ace.commands.on("exec", ({ command, args }) => {
      if (command.name === "insertstring" && /^\S/.test(args)) this.#indentEmptyBlank();
    });
    this.#markBlanks();
    this.#ace.on("input", () => this.#markBlanks());
    // Ace cannot measure itself while a narrow screen hides it.
    new ResizeObserver(() => this.#ace.resize(true)).observe(element);
    const [first] = this.#findBlanks();
    if (first) this.#moveCursor(first.begin + 1);
  }

  get source() {
    return this.#ace.getValue();
  }

  /** As one step that can be undone. */
  set source(text) {
    if (text === this.source) return;
    this.markFailures([]);
    this.#ace.session.markUndoGroup();
    this.#ace.setValue(text, -1);
  }

  onChange(listener) {
    this.#ace.on("change", listener);
  }

  focus() {
    this.#ace.focus();
  }

  /** A task's own line where the verdict names one, and otherwise the start of its answer. */
  markFailures(tasks) {
    const { session } = this.#ace;
    for (const { anchor, marker } of this.#failures.values()) {
      anchor.detach();
      session.removeMarker(marker);
    }
    this.#failures.clear();
    const annotations = [];
    for (const { name, status, line, span, hint } of tasks) {
      if (status === "passed" || status === "pending" || !(line || span)) continue;
      const blank = span && this.#findBlanks().find(({ begin }) => span[0] <= begin && begin < span[1]);
      const row = line ? line - 1 : blank ? blank.begin + 1 : span[0] - 1;
      const anchor = session.doc.createAnchor(row, 0);
      let marker;
      if (status !== "blank") {
        annotations.push({ row, text: hint, type: status === "partial" ? "warning" : "error" });
        const range = new Range(row, 0, row, Infinity);
        anchor.on("change", () => (range.start.row = range.end.row = anchor.row));
        if (line) marker = session.addMarker(range, "failing-line", "fullLine");
      }
      this.#failures.set(name, { anchor, marker });
    }
    session.setAnnotations(annotations);
  }

  /** Bring a failed task into view. Only with `movesCursor` does the cursor go there too. */
  revealTask(task, movesCursor) {
    const found = this.#failures.get(task)?.anchor.row ?? this.#ace.session.doc
      .getAllLines()
      .findIndex((line) => line.trimStart().startsWith(`def ${task.split(".").at(-1)}(`));
    if (found < 0) return;
    if (movesCursor) {
      this.#moveCursor(found);
      this.focus();
    } else if (![found, found + CONTEXT_LINES].every((row) => this.#ace.isRowFullyVisible(row))) {
      this.#ace.scrollToLine(found, true);
    }
  }

  #moveCursor(row) {
    this.#ace.resize(true);
    this.#ace.gotoLine(row + 1, Infinity, false);
    this.#ace.renderer.scrollCursorIntoView({ row: row + CONTEXT_LINES, column: 0 });
  }

  /** A stub's blank is an empty line, where typing would start at the margin. */
  #indentEmptyBlank() {
    const { session } = this.#ace;
    const { row } = this.#ace.getCursorPosition();
    const blank = this.#findBlanks().find(({ begin, end }) => begin < row && row < end);
    if (blank && !session.getLine(row)) {
      session.insert({ row, column: 0 }, session.getLine(blank.begin).match(/^\s*/)[0]);
    }
  }

  #findBlanks() {
    const blanks = [];
    let begin = null;
    this.#ace.session.doc.getAllLines().forEach((line, row) => {
      if (BEGIN.test(line)) begin = row;
      else if (END.test(line) && begin !== null) {
        blanks.push({ begin, end: row });
        begin = null;
      }
    });
    return blanks;
  }

  #markBlanks() {
    const { session } = this.#ace;
    for (const marker of this.#blankMarkers) session.removeMarker(marker);
    this.#blankMarkers = this.#findBlanks().map(({ begin, end }) =>
      session.addMarker(new Range(begin, 0, end, Infinity), "blank-marker", "fullLine"),
    );
  }
}
