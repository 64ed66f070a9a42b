// Messages to the kernel. One travels at a time, since marimo may deliver two in either order.

const REPLY_MS = 20_000; // A reply that was lost with the connection must not block the page for good.

function openChannel(model, onQuiet) {
  const waiting = [];
  let timer;

  function sendFirst() {
    model.send(waiting[0].message, undefined, waiting[0].buffers);
    if (!waiting[0].buffers.length) timer = setTimeout(() => settle({}, []), REPLY_MS);
  }

  function settle(reply, buffers) {
    clearTimeout(timer);
    const { resolve, reject } = waiting.shift();
    reply.error ? reject(new Error(reply.error)) : resolve(buffers);
    waiting.length ? sendFirst() : onQuiet();
  }

  function receive(reply, buffers) {
    if (reply.id === waiting[0]?.message.id) settle(reply, buffers);
  }
  model.on("msg:custom", receive);

  return {
    // `passing` marks a stop of a dragged slider, which a later stop replaces.
    send(message, { buffers = [], passing = false } = {}) {
      const last = waiting.at(-1);
      if (passing && waiting.length > 1 && last.message.key === message.key) waiting.pop().resolve([]);
      return new Promise((resolve, reject) => {
        waiting.push({ message: { ...message, id: Math.random().toString(36) }, buffers, resolve, reject });
        if (waiting.length === 1) sendFirst();
      });
    },
    holds: (key) => waiting.some(({ message }) => message.key === key),
    isQuiet: () => !waiting.length,
    close: () => model.off("msg:custom", receive),
  };
}
