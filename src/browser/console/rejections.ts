// The lines of a run that an approver has marked for rejection. The marks outlast a reload or a new sign-in, or
// pressing Approve afterwards would pay those lines.

const summary = document.querySelector<HTMLElement>('#rejections');
const key = `rejections ${location.pathname} ${document.querySelector('.viewer bdi')?.textContent}`;

const lines = Array.from(document.querySelectorAll<HTMLElement>('.reject-line'), (area) => {
  const [box, reason] = area.querySelectorAll('input');
  if (!box || !reason) throw new Error('A line has a box and a reason');
  return { id: area.dataset.line ?? '', box, reason };
});

export function rejections(): { id: string; reason: string }[] {
  return lines.filter(({ box }) => box.checked).map(({ id, reason }) => ({ id, reason: reason.value }));
}

/** Leads to the first mark that lacks its reason, if there is one. */
export function hasAllReasons(): boolean {
  const lacking = lines.find(({ box, reason }) => box.checked && !reason.value.trim())?.reason;
  lacking?.closest('details')?.setAttribute('open', '');
  lacking?.setCustomValidity('Say why you reject this payment.');
  return lacking?.reportValidity() ?? true;
}

function showCount(): void {
  const [marked, all] = [rejections().length, lines.length];
  summary?.replaceChildren(
    marked > 0 ? `Marked for rejection: ${marked} of ${all}. Approve pays the other ${all - marked}.` : '',
  );
}

const kept = new Map<string, string>(JSON.parse(sessionStorage.getItem(key) ?? '[]'));
for (const { id, box, reason } of lines) {
  box.checked = kept.has(id);
  reason.value = kept.get(id) ?? '';
  if (box.checked) box.closest('details')?.setAttribute('open', '');
  for (const field of [box, reason]) {
    field.addEventListener('input', () => {
      reason.setCustomValidity('');
      sessionStorage.setItem(key, JSON.stringify(rejections().map((one) => [one.id, one.reason])));
      showCount();
    });
  }
}
showCount();
