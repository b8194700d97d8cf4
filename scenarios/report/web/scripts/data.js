// Unpacks the views that page.py packed: JSON, gzipped, in base64.

const packedViews = [...document.querySelectorAll("script.view")];
const unpackedViews = new Map();

function view(index) {
  if (!unpackedViews.has(index)) unpackedViews.set(index, unpack(packedViews[index].textContent));
  return unpackedViews.get(index);
}

function bytesOf(base64) {
  const letters = atob(base64);
  const bytes = new Uint8Array(letters.length);
  for (let index = 0; index < bytes.length; index++) bytes[index] = letters.charCodeAt(index);
  return bytes;
}

function unpack(text) {
  return new Response(new Blob([bytesOf(text)]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}
