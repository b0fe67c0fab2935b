import { onAction } from '../common/actions.ts';
import { post } from '../common/post.ts';
import { chosenFile } from './chosen-file.ts';

// Posts a file's bytes as they are, since the server knows the encodings. It answers with a page or with problems.
onAction('upload', async (button) => {
  const { form } = button;
  const list = form?.querySelector('ul');
  list?.replaceChildren();
  const file = await chosenFile(button);
  if (!form || !file) return undefined;

  const { next, problems = [] } = await post<{ next?: string; problems?: string[] }>(form.action, file);
  if (next) return { next };
  const [summary = '', ...lines] = problems;
  form.querySelector('[role=alert]')?.replaceChildren(summary);
  list?.append(...lines.map((textContent) => Object.assign(document.createElement('li'), { textContent })));
  return undefined;
});
