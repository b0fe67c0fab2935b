import { onAction } from './common/actions.ts';
import { signAt } from './common/passkey.ts';
import { hasAllReasons, rejections } from './console/rejections.ts';
import { post } from './common/post.ts';
import { tickedExceptions } from './console/ticks.ts';
import './console/list-totals.ts';
import './console/bank-files.ts';
import './console/upload.ts';

// The button names the action. The form's fields are its target, and the note.
onAction('operate', async ({ form, dataset }) => {
  if (!form?.reportValidity()) return undefined;
  const { note, ...fields } = Object.fromEntries(new FormData(form));
  const rejected = dataset.type === 'approve' && fields.shown ? rejections() : undefined;
  if (rejected && !hasAllReasons()) return undefined;
  const intent = {
    action: { type: dataset.type, ...fields, rejected, exceptions: tickedExceptions(form) },
    note,
  };
  const { warning } = await post<{ warning?: string }>('/console/actions/warning', intent);
  const box = showWarning(form, warning ?? '');
  if (!warning || box?.checked) return signAt('/console/actions', intent);
  box?.focus();
  return undefined;
});

/** Gives the box that the operator must tick before pressing again. Another warning clears it. */
function showWarning(form: HTMLFormElement, warning: string): HTMLInputElement | undefined {
  const question = form.querySelector<HTMLElement>('.question');
  const [text, box] = [question?.querySelector('p'), question?.querySelector('input')];
  if (!question || !text || !box) return undefined;
  if (withoutFigures(text.textContent) !== withoutFigures(warning)) box.checked = false;
  question.hidden = !warning;
  text.textContent = warning;
  return box;
}

/** A count changes from one press to the next while payments go out, which must not keep anyone from a freeze. */
function withoutFigures(warning: string): string {
  return warning.replaceAll(/\d+/g, '');
}

for (const form of document.querySelectorAll<HTMLFormElement>('form[data-actions]')) {
  form.addEventListener('submit', (event) => event.preventDefault());
  // A tick is for the values that were warned of.
  form.addEventListener('input', ({ target }) => {
    if (target instanceof Element && target.matches('input[name], select')) showWarning(form, '');
  });
}

// An export is of the filters on screen, applied or not. The other two events open a link in a new tab.
for (const link of document.querySelectorAll<HTMLAnchorElement>('a[data-export]')) {
  for (const type of ['click', 'auxclick', 'contextmenu'])
    link.addEventListener(type, () => addFilters(link));
}

function addFilters(link: HTMLAnchorElement): void {
  const query = new URLSearchParams(link.search);
  for (const { name, value } of document.querySelectorAll<HTMLInputElement>('.filters [name]')) {
    if (value) query.set(name, value);
    else query.delete(name);
  }
  link.search = query.toString();
}
