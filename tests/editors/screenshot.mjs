// Takes the README's picture: node tests/editors/screenshot.mjs docs/vscode.png ["Default Light Modern"]

import { withEditor } from "./code-server.mjs";

const [path, theme = "Default Dark Modern"] = process.argv.slice(2);
const user = { "workbench.colorTheme": theme, "workbench.activityBar.location": "hidden", "editor.fontSize": 13 };

await withEditor({ user }, async (editor) => {
  await editor.open("loop.nir");
  await editor.hint(0, "@load_barycentric_pixel", "div").waitFor();
  await editor.page.keyboard.press("Control+b");
  await editor.command("NIR: Open TGSI side by side");
  await editor.line(1, "BGNLOOP").waitFor();
  await editor.find("impl main");
  for (let line = 0; line < 14; line++) {
    await editor.page.keyboard.press("Control+ArrowDown");
  }
  await editor.hover("load_barycentric_pixel", /persp_center/);
  await editor.page.screenshot({ path, animations: "disabled" });
});
