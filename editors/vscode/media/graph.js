// The page of the control-flow panel: shows the drawing, zooms and pans it, and reports clicks.

/** @typedef {{key: string, svg: string | null, status: string, actions: string[]}} Drawing */

/** A press that moves further than this many pixels is a drag, and no click. */
const SLACK = 4;

const host = acquireVsCodeApi();
const [frame, graph] = [element("frame"), element("graph")];
const view = { x: 0, y: 0, scale: 1 };
let dragged = 0;

/** @type {(id: string) => HTMLElement} */
function element(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @type {(x: number, y: number, scale: number) => void} */
function place(x, y, scale) {
  Object.assign(view, { x, y, scale });
  graph.style.transform = `translate(${x}px, ${y}px) scale(${scale})`;
}

/**
 * Keeps the point at `x` and `y` of the frame where it is.
 * @type {(factor: number, x: number, y: number) => void}
 */
function zoom(factor, x, y) {
  const scale = Math.min(8, Math.max(0.02, view.scale * factor));
  place(x - ((x - view.x) * scale) / view.scale, y - ((y - view.y) * scale) / view.scale, scale);
}

/** @type {() => void} */
function fit() {
  const scale = Math.min(1, frame.clientWidth / graph.offsetWidth, frame.clientHeight / graph.offsetHeight);
  place((frame.clientWidth - graph.offsetWidth * scale) / 2, 0, scale);
}

window.addEventListener("message", (/** @type {MessageEvent<Drawing>} */ { data }) => {
  const isFirst = !graph.hasChildNodes();
  host.setState({ key: data.key });
  element("status").replaceChildren(data.status);
  const buttons = data.actions.map((textContent, action) =>
    Object.assign(document.createElement("button"), { textContent, onclick: () => host.postMessage({ action }) }),
  );
  element("actions").replaceChildren(...buttons);
  graph.replaceChildren(...(data.svg ? [new DOMParser().parseFromString(data.svg, "image/svg+xml").documentElement] : []));
  if (isFirst && data.svg) {
    fit();
  }
});

element("fit").addEventListener("click", fit);
for (const button of document.querySelectorAll("[data-zoom]")) {
  button.addEventListener("click", () => zoom(Number(button.getAttribute("data-zoom")), frame.clientWidth / 2, frame.clientHeight / 2));
}

frame.addEventListener("wheel", (event) => {
  event.preventDefault();
  if (event.ctrlKey || event.metaKey) {
    zoom(Math.exp(-event.deltaY / 400), event.clientX - frame.offsetLeft, event.clientY - frame.offsetTop);
  } else {
    place(view.x - event.deltaX, view.y - event.deltaY, view.scale);
  }
});
frame.addEventListener("pointerdown", () => (dragged = 0));
frame.addEventListener("pointermove", ({ buttons, movementX, movementY }) => {
  if (buttons === 1) {
    dragged += Math.hypot(movementX, movementY);
    place(view.x + movementX, view.y + movementY, view.scale);
  }
});
frame.addEventListener("click", ({ target }) => {
  const block = target instanceof Element ? target.closest("[data-block]") : null;
  if (block && dragged <= SLACK) {
    host.postMessage({ block: Number(block.getAttribute("data-block")) });
  }
});

host.postMessage({});
