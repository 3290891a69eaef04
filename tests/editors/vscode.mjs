// Uses the packed extension as a user would. Arguments name the windows to try, and default to all.

import { equal, ok } from "node:assert";
import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { withEditor } from "./code-server.mjs";

let [passed, failed] = [0, 0];
/** Steps in one window build on each other, but a failure leaves the other windows to run. */
async function inWindow(name, options, use) {
  if (process.argv.length > 2 && !process.argv.includes(name)) {
    return;
  }
  await withEditor(options, use).catch((error) => {
    failed += 1;
    console.error(`failed in ${name}:`, error);
  });
}

async function step(name, run) {
  await run();
  passed += 1;
  console.log(`ok: ${name}`);
}

await inWindow("basics", {}, async (editor, { folder, scratch, configure }) => {
  const { page } = editor;
  const target = (text) => page.locator(".statusbar-item", { hasText: text });
  const notification = (text) => page.locator(".notification-list-item", { hasText: text }).first();
  const closeSecondGroup = async () => {
    await editor.group(1).locator(".tab").first().click({ button: "middle" });
    await editor.group(1).waitFor({ state: "detached" });
    await editor.focus(0);
  };

  writeFileSync(`${folder}/notes.txt`, "It goes wrong here:\n32x4 %1 = @load_frag_coord\n");

  await step("hints appear", async () => {
    await editor.hint(0, "@load_barycentric_pixel", "div").waitFor();
    await editor.hint(0, "@load_ubo_vec4", "con").waitFor();
  });

  await step("the AMD hover follows the target in the status bar", async () => {
    await editor.hover("load_barycentric_pixel", /wave64.*persp_center/s);
    await target("gfx10.3 · wave64 · ps").click();
    await editor.pick("Wave size", "Change an assumption");
    await editor.pick("32", /^Wave size/);
    await target("gfx10.3 · wave32 · ps").waitFor();
    await editor.focus(0);
    await editor.hover("load_barycentric_pixel", /wave32.*persp_center/s);
    await page.keyboard.press("Escape");
  });

  await step("trivialize edits the text, and one undo restores it", async () => {
    await editor.find("%3 = load_const");
    await editor.codeAction("Apply legacy trivialize");
    await editor.line(0, "mov %89").waitFor();
    await page.keyboard.press("Control+z");
    await editor.line(0, "mov %89").waitFor({ state: "detached" });
    await editor.group(0).locator(".tab.active:not(.dirty)").waitFor();
  });

  await step("TGSI opens beside the source and follows an edit", async () => {
    await editor.command("NIR: Open TGSI side by side");
    await editor.line(1, "BGNLOOP").waitFor();
    await editor.replace("%27 = fadd", "%27 = fmax");
    await editor.line(1, "MAX").waitFor();
  });

  await step("the cursor is linked both ways", async () => {
    await editor.find("%27 = fmax");
    await editor.waitForLink(1, "MAX");
    await editor.line(1, "DP2").click();
    await editor.waitForLink(0, "fdot2_replicated");
    await editor.focus(0);
  });

  await step("a broken shader keeps the last TGSI, marked as stale", async () => {
    const lens = (text) => editor.group(1).locator(".codelens-decoration", { hasText: text });
    await editor.replace("fmax %93", "fmax %999");
    await lens("Stale").waitFor();
    await editor.line(1, "MAX").waitFor();
    await editor.replace("%999", "%93");
    await lens("instructions").waitFor();
    await editor.command("NIR: Toggle optimized TGSI");
    await lens(/Stop\soptimizing/).waitFor();
    await closeSecondGroup();
  });

  await step("a pass is previewed in the diff editor", async () => {
    await editor.command("NIR: Preview pass");
    await editor.pick("nir_legacy_trivialize", "Preview a pass");
    await editor.group(1).locator(".monaco-diff-editor .line-insert").first().waitFor({ state: "attached" });
    await editor.lens(1, "Apply").waitFor();
    await editor.status("Apply").click();
    await editor.status("no progress").waitFor();
    await editor.focus(0);
    await page.keyboard.press("Control+z");
    await editor.status("Apply").waitFor();
    await closeSecondGroup();
  });

  await step("a pass takes parameters, which its summary names", async () => {
    await editor.command("NIR: Preview pass");
    await editor.pick("nir_opt_peephole_select", "Preview a pass");
    await editor.type("limit:3", "Parameters of");
    await editor.status("limit:3").waitFor();
    await closeSecondGroup();
  });

  await step("a click in the control-flow graph goes to the block", async () => {
    await editor.command("NIR: Show the control-flow graph");
    const panel = page.frameLocator("iframe.webview").frameLocator("#active-frame");
    const block = panel.locator('[data-block="8"]').first();
    const { width } = await block.boundingBox();
    await panel.getByTitle("Zoom in").click();
    ok((await block.boundingBox()).width > width);
    await panel.getByText("Fit").click();
    await block.click();
    await editor.line(0, "block b8:").waitFor();
    await closeSecondGroup();
  });

  await step("one dump is opened from a log on disk", async () => {
    const dump = readFileSync(`${folder}/mandelbrot.nir`, "utf8");
    writeFileSync(`${folder}/driver.log`, `starting\n${dump}nir_opt_cse\n${dump.replace(/name: \w+/, "name: second")}`);
    await editor.command("NIR: Open dump from log");
    await page.locator(".quick-input-list .monaco-list-row", { hasText: "driver.log" }).click();
    await editor.pick("second", "Open a dump");
    await editor.line(0, "name: second").waitFor();
    await editor.hint(0, "@load_barycentric_pixel", "div").waitFor();
  });

  await step("a driver's log has hints, named arguments and the lowering, with no settings", async () => {
    await editor.open("radv.log");
    await editor.hint(0, "@load_vector_arg_amd", "div").waitFor();
    await target(/Mesa 26.1.* gfx11/).waitFor();
    await editor.hover("%8 = @load_scalar_arg", /workgroup_ids\[0\]/);
    await page.keyboard.press("Escape");
    await editor.codeAction("Apply legacy trivialize");
    await notification("nothing to trivialize").waitFor();
    await editor.codeAction("Preview optimizing and lowering to registers");
    await editor.line(1, "@decl_reg").waitFor();
    await closeSecondGroup();
  });

  await step("a dump of 26.2 has its TGSI", async () => {
    await editor.open("loop.nir");
    await editor.command("NIR: Open TGSI side by side");
    await editor.line(1, "MAD").waitFor();
    await closeSecondGroup();
  });

  await step("any text can be treated as NIR, which is remembered", async () => {
    await editor.open("notes.txt");
    await editor.command("NIR: Treat this file as NIR");
    await editor.hint(0, "@load_frag_coord", "div").waitFor();
    await editor.command("View: Close Editor");
    await editor.line(0, "@load_frag_coord").waitFor({ state: "detached" });
    await editor.open("notes.txt");
    await editor.hint(0, "@load_frag_coord", "div").waitFor();
  });

  await step("a crashed server gets a message, and restarts from it", async () => {
    execFileSync("pkill", ["-KILL", "-f", `^${scratch}/extensions/.*/server/nir-lsp`]);
    await target("gfx10.3").waitFor({ state: "hidden" });
    await notification("stopped unexpectedly").getByRole("button", { name: "Restart" }).click();
    await target("gfx10.3").waitFor();
  });

  await step("a wrong rule in a Python file is marked, and proved once it is corrected", async () => {
    const mark = editor.group(0).locator(".squiggly-error").first();
    await editor.open("rules.py");
    await mark.waitFor({ state: "attached" });
    await editor.hover("ushr", /Wrong rule.*a@64/s);
    await page.keyboard.press("Escape");
    await editor.replace("a, 32", "a, 64");
    await mark.waitFor({ state: "detached" });
    await editor.hover("ushr", /proved/);
    await page.keyboard.press("Escape");
    await editor.open("notes.txt");
  });

  await step("settings apply at once, and a missing server gets a message", async () => {
    configure({ "nir-lsp.amd.gfx": "gfx9" });
    await target("gfx9").waitFor();
    configure({ "nir-lsp.server.path": `${scratch}/missing` });
    await notification("could not be started").waitFor();
  });
});

await inWindow("state", { first: "loop.nir" }, async (editor) => {
  const { page } = editor;
  const opcodes = ["fmax", "fmin"];
  /** The chosen chip still holds, and the TGSI is named after `name` and follows an edit of it. */
  async function goesOn(name) {
    await editor.tab(1, `TGSI of ${name}`).waitFor();
    await editor.focus(0);
    await page.locator(".statusbar-item", { hasText: "gfx9" }).waitFor();
    await editor.lens(1, "instructions").waitFor();
    await editor.replace(`= ${opcodes[0]}`, `= ${opcodes[1]}`);
    opcodes.reverse();
    await editor.line(1, opcodes[0].slice(1).toUpperCase()).waitFor();
    await page.keyboard.press("Control+s");
    await editor.group(0).locator(".tab.active:not(.dirty)").waitFor();
    equal(await editor.group(1).locator(".tab").count(), 1);
  }

  await page.locator(".statusbar-item", { hasText: "gfx10.3" }).click();
  await editor.pick("AMD generation", "Change an assumption");
  await editor.pick("gfx9", /^AMD generation/);
  await editor.focus(0);
  await editor.replace("= fadd", "= fmax");
  await editor.command("NIR: Open TGSI side by side");
  await goesOn("loop.nir");

  await step("a preview says that its source is closed, and goes on with it", async () => {
    await editor.open("mandelbrot.nir");
    await editor.tab(0, "loop.nir").click({ button: "middle" });
    await editor.lens(1, "source is closed").waitFor();
    await editor.lens(1, "Open the source").click();
    await editor.tab(0, "loop.nir").waitFor();
    await goesOn("loop.nir");
  });

  await step("the preview and the target go along with Save As", async () => {
    await editor.command("File: Save As");
    const path = page.locator(".quick-input-widget:visible", { hasText: "Save As" }).locator(".quick-input-box input");
    await page.locator(".quick-input-list .monaco-list-row", { hasText: "radv.log" }).waitFor();
    await editor.type((await path.inputValue()).replace("loop.nir", "saved.nir"), "Save As");
    await goesOn("saved.nir");
  });

  await step("and with a rename", async () => {
    await editor.file("saved.nir").click();
    await editor.file("saved.nir").press("F2");
    const name = page.locator(".explorer-folders-view input");
    await name.fill("renamed.nir");
    await name.press("Enter");
    await goesOn("renamed.nir");
  });

  await step("they outlast a restart of the server", async () => {
    await editor.command("NIR: Restart the server");
    await goesOn("renamed.nir");
  });

  await step("and a reload of the window, after which the view still has one tab", async () => {
    await editor.reload();
    await goesOn("renamed.nir");
    await editor.command("NIR: Open TGSI side by side");
    await goesOn("renamed.nir");
  });
});

await inWindow("logs", { first: "compute.nir" }, async (editor, { folder }) => {
  const { page } = editor;
  const read = (name) => readFileSync(`${folder}/${name}`, "utf8");
  const row = (text) => page.getByRole("tree", { name: "Shaders and passes" }).getByRole("treeitem").filter({ hasText: text }).first();
  const sideBar = (name) => page.locator(".activitybar").getByRole("tab", { name }).click();
  const log = `nir_opt_dce\n${read("compute.nir")}${read("miscompile.log")}`;
  writeFileSync(`${folder}/two.log`, log);
  writeFileSync(`${folder}/good.log`, log.slice(0, log.indexOf("nir_opt_peephole_select")));
  writeFileSync(`${folder}/large.log`, `${"The driver says something.".repeat(40)}\n`.repeat(52_000) + log);

  await step("bisect from another shader finds the culprit, and its report leads there", async () => {
    await editor.open("two.log");
    await editor.hint(0, "%0 = ", /div|con/).waitFor();
    await editor.command("NIR: Find the pass that changed the results");
    await editor.line(1, "Bisect of all of two.log").waitFor();
    await editor.line(1, "nir_opt_peephole_select").locator(".detected-link").first().click({ modifiers: ["Control"] });
    await editor.line(0, "nir_opt_peephole_select").waitFor();
    await sideBar("NIR");
    await row(/VERTEX.*results differ/).waitFor();
    await sideBar("Explorer");
  });

  await step("a command in a report acts on its source", async () => {
    await editor.line(1, "nir_opt_peephole_select").click();
    await editor.command("NIR: Show what this pass changed");
    await editor.tab(1, /Diff of dump 4/).waitFor();
    equal(await page.locator(".editor-group-container").count(), 2);
    await editor.command("View: Close All Editors");
  });

  await step("a report offers the next steps", async () => {
    await editor.open("two.log");
    await editor.hint(0, "%0 = ", /div|con/).or(editor.line(0, "nir_opt_peephole_select")).first().waitFor();
    await editor.command("NIR: Find the pass that changed the results");
    await editor.lens(1, "Use a good log").click();
    await page.locator(".quick-input-widget .monaco-list-row", { hasText: "good.log" }).click();
    await editor.lens(1, "Compare the logs").waitFor();
    await editor.lens(1, "Lanes of the wrong value").click();
    await editor.lens(1, "inputs from bisect's counterexample").waitFor();
    await editor.command("View: Close All Editors");
  });

  await step("the culprit is reduced, and exported as a test", async () => {
    await editor.open("two.log");
    await editor.hint(0, "%0 = ", /div|con/).or(editor.line(0, "nir_opt_peephole_select")).first().waitFor();
    await editor.command("NIR: Reduce the pass that changed the results");
    await editor.line(1, "Reduced from nir_opt_peephole_select").waitFor();
    await editor.focus(1);
    await editor.command("NIR: Export as a test");
    await editor.line(1, "#include").waitFor();
    await editor.tab(1, "Test of dump 1, after nir_opt_cse").waitFor();
    await editor.command("View: Close All Editors");
  });

  await step("a log too large for the editor is stepped through, compared and bisected", async () => {
    await editor.menu(editor.file("large.log"), "Show a log's shaders");
    await page.locator(".sidebar", { hasText: "large.log" }).waitFor();
    await row(/VERTEX/).click();
    await row(/nir_opt_cse/).click();
    await editor.hint(0, "%0 = ", /div|con/).or(editor.line(0, "// dump 3 of")).first().waitFor();
    await editor.focused(0);
    await editor.command("NIR: Go to the next pass");
    await editor.line(0, "// dump 4 of").waitFor();
    await editor.focused(0);
    await editor.command("NIR: Show what this pass changed");
    await editor.line(1, "nir_opt_peephole_select").waitFor();
    await editor.command("NIR: Find the pass that changed the results");
    await row(/nir_opt_peephole_select.*results differ/).and(page.locator(".selected")).waitFor();
    await editor.open("loop.nir");
    await editor.hint(0, "%", /div|con/).or(editor.hint(1, "%", /div|con/)).first().waitFor();
    await row(/nir_opt_cse/).click();
    await page.locator(".tab.active", { hasText: "dump-3-" }).waitFor();
    await editor.command("View: Close All Editors");
  });

  await step("a good and a bad log are compared from the explorer", async () => {
    await sideBar("Explorer");
    await editor.file("good.log").click();
    await editor.tab(0, "good.log").waitFor();
    await editor.file("two.log").click({ modifiers: ["Control"] });
    await editor.menu(editor.file("two.log"), "Compare a good and a bad log");
    await editor.pick("good.log", "Which is the good log?");
    await page.locator(".tab", { hasText: /Comparison of.*good\.log/ }).waitFor();
  });
});

await inWindow("untrusted", { trusted: false, workspace: { "nir-lsp.server.path": "/missing" } }, (editor) =>
  step("an untrusted workspace cannot choose the server", async () => {
    await editor.page.locator(".statusbar-item", { hasText: "Restricted Mode" }).waitFor();
    await editor.hint(0, "@load_barycentric_pixel", "div").waitFor();
  }),
);

console.log(`vscode: ${passed} passed, ${failed} failed`);
process.exitCode = failed;
