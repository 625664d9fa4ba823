import { javascript, javascriptLanguage } from '@codemirror/lang-javascript';
import { EditorView, basicSetup } from 'codemirror';

new EditorView({
  parent: document.querySelector('main'),
  doc: 'function total() {\n  return 42;\n}\n',
  extensions: [
    basicSetup,
    javascript(),
    javascriptLanguage.data.of({ autocomplete: ['invoiceCount'] }),
    EditorView.contentAttributes.of({ 'aria-label': 'Source' }),
    EditorView.updateListener.of(({ state: { doc } }) => {
      document.querySelector('output').value = `Line ${doc.lines}: [${doc.line(doc.lines).text}]`;
    }),
  ],
});
