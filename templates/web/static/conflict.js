// The dialog in which a student chooses among conflicting drafts.
import { $, createElement, t } from "./common.js";

/** Resolves to the chosen source, or to null if the student decides later. */
export async function chooseVersion(ownSource, others) {
  const sources = [ownSource, ...others.map(({ source }) => source)];
  const lineSets = sources.map((source) => new Set(source.split("\n")));
  const sections = sources.map((source, index) => {
    const lines = source.split("\n").map((line) => {
      const isShared = lineSets.every((set) => set.has(line));
      return isShared ? `${line}\n` : createElement("mark", {}, `${line}\n`);
    });
    const [title, action] = index
      ? [t("Saved elsewhere", "在别处保存的版本"), t("Use the other version", "使用别处的版本")]
      : [t("In this tab", "本标签页中的版本"), t("Keep this tab's version", "保留本标签页的版本")];
    return createElement(
      "section",
      {},
      createElement("h3", {}, title),
      createElement("pre", { tabIndex: 0 }, ...lines),
      createElement("button", { value: index, className: "primary" }, action),
    );
  });
  const dialog = $("#conflict");
  $(".versions").replaceChildren(...sections);
  dialog.returnValue = "";
  dialog.showModal();
  for (const listing of dialog.querySelectorAll("pre")) {
    listing.scrollTop = (listing.querySelector("mark")?.offsetTop ?? 0) - listing.clientHeight / 3;
  }
  await new Promise((resolve) => (dialog.onclose = resolve));
  return dialog.returnValue === "" ? null : sources[dialog.returnValue];
}
