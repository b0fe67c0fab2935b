// What a person had typed into a form that was refused, kept in this tab until its page is shown again.

interface Draft {
  form: string;
  values: string[];
}

const KEY = 'draft';

export function keepDraft(form: HTMLFormElement): void {
  const draft: Draft = { form: identityOf(form), values: typedInto(form).map(({ value }) => value) };
  sessionStorage.setItem(KEY, JSON.stringify(draft));
}

function restoreDraft(): void {
  const draft = JSON.parse(sessionStorage.getItem(KEY) ?? 'null') as Draft | null;
  sessionStorage.removeItem(KEY);
  const form =
    draft &&
    document.querySelector('.notice.refused') &&
    [...document.forms].find((one) => identityOf(one) === draft.form);
  if (!form) return;
  for (const [place, field] of typedInto(form).entries()) field.value = draft.values[place] ?? '';
  form.closest('details')?.setAttribute('open', '');
}

/** Who is signed in counts too, since somebody else may have signed in meanwhile. */
function identityOf(form: HTMLFormElement): string {
  const parts = form.querySelectorAll<HTMLInputElement>(
    'button, input[type=hidden]:not([name=_csrf], [data-fresh])',
  );
  const viewer = document.querySelector('.viewer bdi')?.textContent;
  return JSON.stringify([
    viewer,
    location.pathname,
    form.getAttribute('action'),
    ...Array.from(parts, (part) => part.value || part.textContent),
  ]);
}

/** A script can't choose a file again. */
function typedInto(form: HTMLFormElement): HTMLInputElement[] {
  return [
    ...form.querySelectorAll<HTMLInputElement>('input:not([type=hidden], [type=file]), select, textarea'),
  ];
}

addEventListener('submit', ({ target }) => keepDraft(target as HTMLFormElement));
restoreDraft();
