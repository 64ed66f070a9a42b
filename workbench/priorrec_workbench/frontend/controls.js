// A maker for each kind of control. It returns the control's nodes, and a function that shows its state.

const labelled = (text, ...others) => element("label", {}, box("wb-label", text, ...others.slice(0, -1)), others.at(-1));
const numberText = (value) => value.toLocaleString("en", { maximumSignificantDigits: 6 });

const CONTROLS = {
  slider({ label, enter }) {
    const input = element("input", { type: "range", min: 0 });
    const readout = element("output");
    let stops = [];
    let held = false;
    const read = () => (readout.textContent = input.ariaValueText = numberText(stops[input.value]));
    input.onpointerdown = () => (held = true);
    input.onpointerup = input.onpointercancel = input.onblur = () => (held = false);
    input.oninput = () => {
      read();
      enter(stops[input.value], { passing: true });
    };
    const show = (control) => {
      if (held) return;
      stops = control.stops;
      input.max = stops.length - 1;
      input.value = stops.indexOf(control.value);
      read();
    };
    return [labelled(label, readout, input), show];
  },

  choice({ label, enter }) {
    const select = element("select", { onchange: () => enter(select.value) });
    let listed;
    const show = ({ options, value }) => {
      if (listed !== JSON.stringify(options)) select.replaceChildren(...options.map((each) => new Option(each, each)));
      listed = JSON.stringify(options);
      if (select.value !== value) select.value = value;
      select.title = value;
    };
    return [labelled(label, select), show];
  },

  choices({ label, enter }) {
    const list = element("div", { className: "wb-options", role: "group" });
    let chosen = [];
    const flip = (node) => {
      const name = node.textContent;
      chosen = chosen.includes(name) ? chosen.filter((each) => each !== name) : [...chosen, name];
      node.ariaPressed = chosen.includes(name);
      enter(chosen);
    };
    const showOptions = partList(list, String, (name) => {
      const node = element("button", { type: "button", onclick: () => flip(node) }, name);
      return { node, update: () => (node.ariaPressed = chosen.includes(name)) };
    });
    const show = (control) => {
      chosen = control.value;
      list.ariaLabel = control.label;
      showOptions(control.options);
    };
    return [element("div", {}, box("wb-label", label), list), show];
  },

  text({ label, enter }) {
    const input = element("input", { type: "text", spellcheck: false });
    let typing = false;
    input.oninput = () => (typing = true);
    input.onchange = () => {
      typing = false;
      enter(input.value);
    };
    input.onblur = () => (typing = false);
    const show = ({ placeholder, value }) => {
      input.placeholder = placeholder;
      if (!typing && input.value !== value) input.value = value;
    };
    return [labelled(label, input), show];
  },

  toggle({ label, enter }) {
    const input = element("input", { type: "checkbox", onchange: () => enter(input.checked) });
    return [element("label", {}, input, label), ({ value }) => (input.checked = value)];
  },

  button({ send }) {
    const { node, name } = askingButton(() => send({ kind: "press" }));
    const show = (control) => {
      name(control.label, control.confirm);
      node.disabled = !control.enabled || control.busy;
      node.classList.toggle("wb-primary", control.primary);
    };
    return [node, show];
  },

  upload({ label, send }) {
    const input = element("input", { type: "file", hidden: true });
    const button = element("button", { type: "button", onclick: () => input.click() }, label);
    input.onchange = async () => {
      const [file] = input.files;
      if (!file) return;
      for (let offset = 0, last = false; !last; offset += PIECE) {
        last = offset + PIECE >= file.size;
        label.textContent = `Uploading, ${Math.round((100 * offset) / (file.size || 1))}%`;
        const piece = await file.slice(offset, offset + PIECE).arrayBuffer();
        if (!(await send({ kind: "upload", name: file.name, offset, last }, { buffers: [piece] }))) break;
      }
      input.value = ""; // So that the same file can be chosen again.
    };
    return [element("div", {}, button, input), () => {}];
  },

  download({ label, send }) {
    let name;
    const fetchFile = async () => {
      const pieces = [];
      do {
        const buffers = await send({ kind: "download", offset: pieces.length * PIECE });
        if (!buffers?.length) return;
        pieces.push(buffers[0]);
      } while (pieces.at(-1).byteLength === PIECE);
      saveFile(name, pieces);
    };
    const button = element("button", { type: "button", className: "wb-primary", onclick: fetchFile }, label);
    return [button, (control) => (name = control.name)];
  },
};

function controlPart({ kind, key }, channel, onSend) {
  const label = element("span");
  const hint = box("wb-hint");
  const error = element("div", { className: "wb-note wb-error", role: "alert" });
  let failure = "";
  const send = (message, options) => {
    failure = "";
    onSend();
    return channel.send({ ...message, key }, options).catch((problem) => void (failure = problem.message));
  };
  const enter = (value, options) => send({ kind: "enter", value }, options);
  const [input, show] = CONTROLS[kind]({ label, send, enter });
  const node = box(`wb-control wb-${kind} wb-key-${key}`, input);
  const note = (part, text) => {
    showText(part, text);
    text ? node.append(part) : part.remove();
  };
  const update = (control) => {
    if (channel.holds(key)) return; // The kernel has not yet heard what the user did.
    showText(label, control.label);
    show(control);
    note(error, failure || control.error);
    note(hint, control.hint);
  };
  return { node, update };
}
