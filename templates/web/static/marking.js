// The marking queue's reusable comments, line comments and keyboard shortcuts.
import { $ } from "./common.js";

const markForm = $(".mark-form");
const lineForm = $(".line-form");
const reusableButtons = document.querySelectorAll("[data-comment]");
const storageKey = `unsaved mark ${location.pathname}${location.search}`;

for (const button of reusableButtons) {
  button.onclick = () => {
    const { comment, score } = button.dataset;
    markForm.elements.comment.value = comment;
    if (score) markForm.elements.score.value = score;
    markForm.elements.score.focus();
  };
}

$(".source").onclick = ({ target }) => {
  if (!target.dataset.line) return;
  lineForm.elements.line.value = target.dataset.line;
  lineForm.elements.comment.focus();
};

// Adding or removing a comment reloads the page, which must not lose a mark that is being typed.
addEventListener("submit", ({ target }) => {
  const { score, comment } = markForm.elements;
  if (target === markForm) sessionStorage.removeItem(storageKey);
  else if (target.closest(".marking")) sessionStorage.setItem(storageKey, JSON.stringify([score.value, comment.value]));
});
const unsaved = JSON.parse(sessionStorage.getItem(storageKey));
sessionStorage.removeItem(storageKey);
if (unsaved) [markForm.elements.score.value, markForm.elements.comment.value] = unsaved;

function findShortcut({ altKey, ctrlKey, metaKey, code, key, target }) {
  if (key === "Enter" && (ctrlKey || metaKey)) return () => (target.form ?? markForm).requestSubmit();
  if (!altKey || ctrlKey || metaKey) return undefined;
  if (code === "KeyL") return () => lineForm.elements.line.focus();
  const digit = code.match(/^Digit([1-9])$/)?.[1];
  const element = digit ? reusableButtons[digit - 1] : { KeyP: $("#previous"), KeyN: $("#next") }[code];
  return element && (() => element.click());
}

addEventListener("keydown", (event) => {
  const action = findShortcut(event);
  if (!action) return;
  event.preventDefault();
  action();
});
