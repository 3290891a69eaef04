// The page of the control-flow panel: shows the drawing, and reports clicks on blocks.

const host = acquireVsCodeApi();
const graph = document.getElementById("graph");

window.addEventListener("message", (/** @type {MessageEvent<{svg: string | null, status: string}>} */ { data }) => {
  document.getElementById("status")?.replaceChildren(data.status);
  const drawing = data.svg ? [new DOMParser().parseFromString(data.svg, "image/svg+xml").documentElement] : [];
  graph?.replaceChildren(...drawing);
});

graph?.addEventListener("click", ({ target }) => {
  const block = target instanceof Element ? target.closest("[data-block]") : null;
  if (block) {
    host.postMessage({ block: Number(block.getAttribute("data-block")) });
  }
});

host.postMessage({});
