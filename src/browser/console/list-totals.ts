// A long list comes without its totals, so that it need not wait for them. If this fails, the link stays.
const link = document.querySelector<HTMLAnchorElement>('a[data-totals]');
if (link) {
  const request = new XMLHttpRequest();
  request.open('GET', link.href);
  // Unlike `fetch`, this gives a parsed page, and no text is ever handed to the parser by script.
  request.responseType = 'document';
  request.addEventListener('load', () => {
    const totals = request.responseXML?.querySelector('#totals');
    if (totals) link.closest('#totals')?.replaceChildren(...totals.children);
  });
  request.send();
}

export {};
