import { Editor } from '@tiptap/core';
import StarterKit from '@tiptap/starter-kit';

const editor = new Editor({
  element: document.querySelector('main'),
  extensions: [StarterKit.configure({ trailingNode: false })],
  editorProps: { attributes: { 'aria-label': 'Post', style: 'min-height: 120px; border: 1px solid' } },
  onUpdate() {
    document.querySelector('output').value = editor.getHTML();
    document.querySelector('#publish').disabled = editor.isEmpty;
  },
});

document.querySelector('#bold').addEventListener('click', () => editor.chain().focus().toggleBold().run());
document.querySelector('#publish').addEventListener('click', () => editor.setEditable(false));
