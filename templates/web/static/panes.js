// The dividers, the lesson's table of contents, and the two panes of a narrow screen.
import { $ } from "./common.js";

const STEPS = { ArrowLeft: -3, ArrowUp: -3, ArrowRight: 3, ArrowDown: 3 };

export function showPane(name) {
  $(".workspace").dataset.showing = name;
  for (const tab of document.querySelectorAll("[data-pane]")) tab.ariaPressed = tab.dataset.pane === name;
}

export function showSection(title) {
  const heading = [...document.querySelectorAll(".lesson :is(h2, h3)")].find((h) => h.textContent === title);
  showPane("reading");
  if (heading) focusHeading(heading);
}

function focusHeading(heading) {
  heading.tabIndex = -1;
  heading.focus({ preventScroll: true });
  heading.scrollIntoView();
}

function makeDraggable(divider) {
  const resize = (percent) => {
    divider.ariaValueNow = Math.round(Math.min(80, Math.max(20, percent)) * 10) / 10;
    divider.previousElementSibling.style.setProperty("--share", `${divider.ariaValueNow}%`);
  };
  divider.onkeydown = ({ key }) => {
    if (key in STEPS) resize(Number(divider.ariaValueNow) + STEPS[key]);
  };
  divider.onpointerdown = (event) => {
    event.preventDefault();
    divider.setPointerCapture(event.pointerId);
  };
  divider.onpointermove = ({ pointerId, x, y }) => {
    if (!divider.hasPointerCapture(pointerId)) return;
    const box = divider.parentElement.getBoundingClientRect();
    const isVertical = divider.ariaOrientation === "vertical";
    resize(100 * (isVertical ? (x - box.x) / box.width : (y - box.y) / box.height));
  };
}

function listContents() {
  const text = $(".text");
  const headings = [...text.querySelectorAll("h2")];
  const tabs = headings.map((heading) =>
    Object.assign(document.createElement("button"), {
      textContent: heading.textContent,
      onclick: () => focusHeading(heading),
    }),
  );
  $(".contents").append(...tabs);
  text.onscroll = () => {
    const atEnd = text.scrollTop > 0 && text.scrollTop + text.clientHeight >= text.scrollHeight - 1;
    const line = text.scrollTop + (atEnd ? text.clientHeight : 60);
    const current = Math.max(0, headings.findLastIndex((heading) => heading.offsetTop < line));
    tabs.forEach((tab, index) => (tab.ariaCurrent = index === current));
  };
  text.onscroll();
}

document.querySelectorAll(".divider").forEach(makeDraggable);
for (const tab of document.querySelectorAll("[data-pane]")) tab.onclick = () => showPane(tab.dataset.pane);
listContents();
