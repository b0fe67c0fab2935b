/** The exceptions that are ticked. They stand in the list, outside the form that explains them. */
export function tickedExceptions(form: HTMLFormElement): FormDataEntryValue[] | undefined {
  return form.id === 'explain' ? new FormData(form).getAll('exceptions') : undefined;
}

const all = document.querySelector<HTMLInputElement>('[data-tick-all]');
all?.addEventListener('change', () => {
  for (const box of document.querySelectorAll<HTMLInputElement>('[name=exceptions]'))
    box.checked = all.checked;
});
