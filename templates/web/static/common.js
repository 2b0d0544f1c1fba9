// Localization, times and requests to the server.
export const { language, user: userTag } = document.documentElement.dataset;
export const $ = (selector) => document.querySelector(selector);
export const t = (english, chinese) => (language === "zh" ? chinese : english);
export const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

export class RequestError extends Error {
  constructor(message, status) {
    super(message);
    this.isTransient = !status || status === 429 || status >= 500;
  }
}

export async function sendRequest(path, { query, ...options } = {}) {
  const url = `/api/${path}?${new URLSearchParams({ lang: language, ...query })}`;
  const response = await fetch(url, { ...options, headers: { "X-User": userTag } }).catch(() => null);
  if (!response) throw new RequestError(t("The server cannot be reached.", "无法连接服务器。"));
  const reply = await response.json().catch(() => null);
  if (response.ok && reply) return reply;
  const fallback =
    response.status === 413
      ? t(
          "That is too large. The limit is 1 MiB of code, or 20 MiB for a notebook or a sheet.",
          "内容太大。代码上限为 1 MiB，notebook 和表格上限为 20 MiB。",
        )
      : t(`The server answered with error ${response.status}.`, `服务器返回了错误 ${response.status}。`);
  throw new RequestError(reply?.error ?? fallback, response.ok ? 0 : response.status);
}

const timeFormat = new Intl.DateTimeFormat(document.documentElement.lang, {
  month: "short", day: "numeric", hour: "2-digit", minute: "2-digit", second: "2-digit", hourCycle: "h23",
});

/** Show HTML that the server rendered, with times in the reader's zone if the course has none. */
export function setHtml(element, html) {
  element.innerHTML = html;
  for (const time of element.querySelectorAll("time[data-local]")) {
    time.textContent = timeFormat.format(new Date(time.dateTime));
  }
}

export function createElement(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

export function downloadFile(name, content) {
  const href = URL.createObjectURL(new Blob([content], { type: "application/octet-stream" }));
  createElement("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}
