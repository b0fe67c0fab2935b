import { Refused } from '../common/post.ts';

/** The file in the button's form, or nothing while the form is not filled in. The button carries the size limit. */
export async function chosenFile({ form, dataset }: HTMLButtonElement): Promise<File | undefined> {
  const file = form?.querySelector<HTMLInputElement>('[type=file]')?.files?.[0];
  if (!form?.reportValidity() || !file) return undefined;
  const { maxBytes, tooLarge = '', remedy = 'Split it.' } = dataset;
  if (file.size > Number(maxBytes)) throw new Refused({ code: 'too_large', message: tooLarge, remedy });
  try {
    // A browser refuses to read a file that was saved again after it was chosen.
    await file.slice(0, 1).arrayBuffer();
  } catch {
    throw new Refused({ code: 'unreadable', message: 'The file has changed.', remedy: 'Choose it again.' });
  }
  return file;
}
