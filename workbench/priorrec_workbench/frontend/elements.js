// Small helpers for the DOM. The scripts of this folder are joined into one module by widget.py.

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const box = (className, ...children) => element("div", { className }, ...children);

function showText(node, text) {
  if (node.textContent !== text) node.textContent = text;
  node.hidden = !text;
}

// Parts, each `{node, update, remove}`, that stay in place between drawings: a slider keeps the hand that drags it,
// and a figure its zoom.
function partList(parent, nameOf, make) {
  let parts = new Map();
  return (items) => {
    const before = parts;
    parts = new Map();
    items.forEach((item, at) => {
      const name = nameOf(item, at);
      parts.set(name, before.get(name) ?? make(item, at));
    });
    for (const [name, part] of before) {
      if (parts.has(name)) continue;
      part.remove?.();
      part.node.remove();
    }
    items.forEach((item, at) => {
      const part = parts.get(nameOf(item, at));
      if (parent.children[at] !== part.node) parent.insertBefore(part.node, parent.children[at] ?? null);
      part.update(item);
    });
  };
}

function saveFile(name, pieces) {
  const address = URL.createObjectURL(new Blob(pieces));
  element("a", { href: address, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(address), 60_000);
}

// A button that acts on its second press, if it has a question to ask at the first.
function askingButton(act) {
  const node = element("button", { type: "button" });
  let words = { label: "", confirm: "" };
  const ask = (asking) => {
    node.classList.toggle("wb-asking", asking);
    node.textContent = asking ? words.confirm : words.label;
  };
  node.onblur = () => ask(false);
  node.onclick = () => {
    const asks = Boolean(words.confirm) && !node.classList.contains("wb-asking");
    ask(asks);
    if (!asks) act();
  };
  const name = (label, confirm) => {
    if (label === words.label && confirm === words.confirm) return;
    words = { label, confirm };
    ask(false);
  };
  return { node, name };
}
