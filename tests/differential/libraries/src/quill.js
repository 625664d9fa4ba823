import Quill from 'quill';
import 'quill/dist/quill.snow.css';

const quill = new Quill('main', { theme: 'snow', modules: { toolbar: [{ header: [1, 2, false] }, 'bold', 'link', { list: 'bullet' }] } });
quill.root.ariaLabel = 'Message';
quill.on('text-change', () => (document.querySelector('output').value = quill.getSemanticHTML()));
