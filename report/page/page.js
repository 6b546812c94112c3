"use strict";
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const queries = data.Queries ?? [], nodes = data.Nodes ?? [], contexts = data.Contexts ?? [];
const unit = data.Dollars ? "a month" : "a second";
const inputsOf = (id) => nodes[id].Inputs ?? [];

function element(tag, className, ...children) {
  const e = document.createElement(tag);
  e.className = className;
  e.append(...children);
  return e;
}

function money(perSecond) {
  const x = perSecond * data.Scale;
  if (x !== 0 && (x < 1e-4 || x >= 1e12)) return (data.Dollars ? "$" : "") + x.toExponential(2);
  const digits = x >= 100 ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: 3 };
  if (!data.Dollars) return x.toLocaleString("en-US", digits);
  return "$" + (x >= 0.1 && x < 100 ? x.toFixed(2) : x.toLocaleString("en-US", digits));
}

const percent = (part, whole) => (whole > 0 ? Number((100 * part / whole).toFixed(1)) : 0) + "%";
const share = (cost) => (cost > 0 && cost < data.Cost / 2000 ? "<0.1%" : percent(cost, data.Cost));

function bar(cost, most) {
  const e = element("div", "bar");
  e.style.width = percent(cost, most);
  return e;
}

function showBars(id, amounts) {
  const most = Math.max(...amounts.map((a) => a.Cost));
  for (const a of amounts.filter((a) => a.Cost > 0)) {
    byId(id).append(element("span", "", a.Name), bar(a.Cost, most), element("span", "amount", money(a.Cost)));
  }
}

function showSummary() {
  const before = data.Compare.find((a) => a.Cost > 0);
  const saving = before?.Cost > data.Cost ? `${percent(before.Cost - data.Cost, before.Cost)} less than ${before.Name}` : "";
  byId("total").append(element("b", "", money(data.Cost)), ` ${unit}`, element("span", "", saving));
  byId("status").textContent = data.Status;
  if (data.Objective) byId("objective").append("Minimized first: ", element("b", "", data.Objective));
  showBars("compare", data.Compare);
  showBars("terms", data.Terms ?? []);
  const notes = data.Notes ?? [];
  byId("notes").hidden = notes.length === 0;
  byId("notes").querySelector("summary").textContent = `Notes and assumptions (${notes.length})`;
  for (const note of notes) byId("notes").querySelector("ul").append(element("li", "", note));
}

function showResources() {
  for (const r of data.Resources ?? []) {
    const row = element("div", r.Binds ? "resource binds" : "resource", element("span", "one-line", r.Name), element("span", "amount", r.Text));
    if (r.Limit > 0) row.append(element("div", "track", bar(r.Used, r.Limit)));
    byId("resources").append(row);
    byId("resources").hidden = false;
  }
}

function showChanges() {
  for (const list of data.Changes ?? []) {
    const ids = list.IDs ?? [], items = element("ul", "code");
    for (const id of ids) items.append(element("li", "", id));
    byId("changes").append(element("details", "", element("summary", "", `${ids.length} to ${list.Verb}`), items));
    byId("changes").hidden = false;
  }
}

function showQueries() {
  const sorted = [...queries].sort((a, b) => b.Cost - a.Cost);
  for (const q of sorted) {
    q.row = element("button", "row", element("b", "one-line", q.ID), element("span", "amount", money(q.Cost)),
      element("span", "code one-line", q.Label), bar(q.Cost, sorted[0].Cost));
    q.row.onclick = () => pickQuery(q);
    byId("queries").append(q.row);
  }
  byId("search").oninput = (event) => {
    const text = event.target.value.toLowerCase();
    for (const q of queries) q.row.hidden = !(q.ID + " " + q.Label).toLowerCase().includes(text);
  };
}

function below(roots) {
  const found = new Set(roots);
  for (const id of found) inputsOf(id).forEach((input) => found.add(input));
  return found;
}

function above(id) {
  const found = new Set([id]);
  nodes.forEach((_, i) => inputsOf(i).some((input) => found.has(input)) && found.add(i));
  return found;
}

let picked = null;

function pickQuery(q) {
  pick(q, below(q.Roots), [q], element("b", "", q.ID), ` ${money(q.Cost)} ${unit} (alone ${money(q.Alone)}); ${q.Facts}`, element("div", "code", q.Label));
}

function pickNode(id) {
  const n = nodes[id], readers = above(id), users = queries.filter((q) => q.Roots.some((root) => readers.has(root)));
  pick(n, new Set([...readers, ...below([id])]), users, element("b", "", n.How),
    ` (${n.ID}) ${money(n.Cost)} ${unit}; used by ${users.map((q) => q.ID).join(", ")}`, element("div", "code", n.What));
}

// pick lights up the nodes and queries, or clears them if the subject is picked already.
function pick(subject, lit, users, ...detail) {
  const was = picked;
  picked = subject && subject !== picked?.subject ? { subject, lit, users: new Set(users) } : null;
  byId("detail").replaceChildren(...(picked ? detail : [element("span", "quiet",
    "Each box is a context, in which every step runs once per execution; data flows upwards. Click a query to light up what it depends on, or a step to see who uses it.")]));
  for (const q of queries) q.row.setAttribute("aria-pressed", Boolean(picked?.users.has(q)));
  if (byId("focus").checked && (picked || was)) {
    layOut();
    byId("scroller").scrollTop = 0;
  }
  light();
  if (picked) subject.box?.scrollIntoView({ block: "nearest" });
}

function groupBy(items, key) {
  const groups = new Map();
  for (const item of items) (groups.get(key(item)) ?? groups.set(key(item), []).get(key(item))).push(item);
  return groups;
}

function layers(items, depth, draw) {
  return [...groupBy(items, depth)].sort((a, b) => a[0] - b[0]).map(([, members]) => {
    const layer = element("div", "layer");
    members.forEach((member) => layer.append(draw(member)));
    return layer;
  });
}

// measure finds the connected parts, the depth of each context, and that of each node in its context.
function measure(shownNodes, shownQueries) {
  const part = contexts.map((_, i) => i), depth = contexts.map(() => 0), inner = nodes.map(() => 0);
  const find = (i) => {
    while (part[i] !== i) i = part[i] = part[part[i]];
    return i;
  };
  const link = (reader, producer) => {
    part[find(producer)] = find(reader);
    depth[producer] = Math.max(depth[producer], depth[reader] + 1);
  };
  for (const q of shownQueries) q.Roots.forEach((id) => nodes[id].Context !== q.Context && link(q.Context, nodes[id].Context));
  for (const id of [...shownNodes].reverse()) {
    for (const input of inputsOf(id)) {
      if (nodes[input].Context === nodes[id].Context) inner[input] = Math.max(inner[input], inner[id] + 1);
      else link(nodes[id].Context, nodes[input].Context);
    }
  }
  return { find, depth, inner };
}

function drawNode(id) {
  const n = nodes[id], shared = n.Queries > 1 ? ` · ${n.Queries} queries` : "";
  n.box = element("button", n.Approximate ? "node approximate" : "node", element("div", "code short", n.What),
    element("div", "quiet short", n.How), element("div", "quiet", share(n.Cost) + " of cost" + shared));
  n.box.onclick = () => pickNode(id);
  return n.box;
}

function drawContext(i, members, inner) {
  const q = queries[i], title = element(q ? "button" : "div", "title one-line", contexts[i].Title);
  const box = element("section", "context " + contexts[i].Kind, title, ...layers(members, (id) => inner[id], drawNode));
  if (q) {
    q.box = box;
    title.onclick = () => pickQuery(q);
  }
  return box;
}

function layOut() {
  const focus = byId("focus").checked && picked;
  const shownNodes = [...nodes.keys()].filter((id) => !focus || picked.lit.has(id));
  const shownQueries = queries.filter((q) => !focus || picked.users.has(q));
  const { find, depth, inner } = measure(shownNodes, shownQueries);
  const members = groupBy(shownNodes, (id) => nodes[id].Context);
  const shown = new Set([...shownQueries.map((q) => q.Context), ...members.keys()]);
  for (const item of [...nodes, ...queries]) item.box = null;
  byId("parts").replaceChildren();
  const costs = groupBy(shownQueries, (q) => find(q.Context));
  const parts = [...groupBy(shown, find)].map(([key, part]) => ({ part, cost: (costs.get(key) ?? []).reduce((sum, q) => sum + q.Cost, 0) }));
  for (const { part } of parts.sort((a, b) => b.cost - a.cost)) {
    byId("parts").append(element("div", "part", ...layers(part, (i) => depth[i], (i) => drawContext(i, members.get(i) ?? [], inner))));
  }
  drawEdges();
}

let edges = [];

function drawEdges() {
  const origin = byId("graph").getBoundingClientRect();
  edges = [
    ...nodes.flatMap((n, id) => inputsOf(id).map((input) => ({ reader: n, id, input }))),
    ...queries.flatMap((q) => q.Roots.filter((input) => nodes[input].Context !== q.Context).map((input) => ({ reader: q, input }))),
  ].filter((e) => e.reader.box && nodes[e.input].box);
  for (const e of edges) {
    const a = e.reader.box.getBoundingClientRect(), b = nodes[e.input].box.getBoundingClientRect();
    const x1 = a.x + a.width / 2 - origin.x, y1 = a.bottom - origin.y, x2 = b.x + b.width / 2 - origin.x, y2 = b.top - origin.y;
    e.path = document.createElementNS(byId("edges").namespaceURI, "path");
    e.path.setAttribute("d", `M${x1},${y1} C${x1},${(y1 + y2) / 2} ${x2},${(y1 + y2) / 2} ${x2},${y2}`);
  }
  byId("edges").replaceChildren();
  for (const e of edges) byId("edges").append(e.path);
}

function light() {
  const lit = (id) => Boolean(picked?.lit.has(id));
  byId("graph").classList.toggle("picked", picked !== null);
  nodes.forEach((n, id) => n.box?.classList.toggle("lit", lit(id)));
  for (const e of edges) e.path.classList.toggle("lit", lit(e.input) && (lit(e.id) || picked.users.has(e.reader)));
}

showSummary();
showResources();
showChanges();
showQueries();
byId("focus").checked = nodes.length > 60;
byId("focus").onchange = () => { layOut(); light(); };
window.onresize = () => { drawEdges(); light(); };
document.onkeydown = (event) => event.key === "Escape" && pick(null);
pick(null);
layOut();
