import {
  Accordion, AccordionDetails, AccordionSummary, Autocomplete, Button, Dialog, DialogActions, DialogContent, FormControlLabel,
  Menu, MenuItem, Slider, Snackbar, Stack, Switch, Tab, Tabs, TextField, Tooltip,
} from '@mui/material';
import { useState } from 'react';
import { createRoot } from 'react-dom/client';

function Team() {
  const [tab, setTab] = useState(0);
  const [inviting, setInviting] = useState(false);
  const [anchor, setAnchor] = useState(null);
  const [toast, setToast] = useState('');
  const invite = (event) => {
    event.preventDefault();
    const fields = new FormData(event.target);
    setToast(`Invited ${fields.get('mail')} as ${fields.get('role')}`);
    setInviting(false);
  };
  const archive = () => {
    setAnchor(null);
    setToast('Archived');
  };
  return (
    <Stack spacing={3} sx={{ width: 500 }}>
      <Tabs value={tab} onChange={(_, next) => setTab(next)}><Tab label="People" /><Tab label="Settings" /></Tabs>
      {tab === 0 ? (
        <>
          <Tooltip title="Sends a mail" describeChild><Button onClick={() => setInviting(true)}>Invite</Button></Tooltip>
          <Button onClick={(event) => setAnchor(event.currentTarget)}>Actions</Button>
          <Autocomplete options={['Norway', 'Peru', 'Portugal']} onChange={(_, country) => setToast(`Based in ${country}`)}
            renderInput={(field) => <TextField {...field} label="Country" />} />
        </>
      ) : (
        <>
          <FormControlLabel label="Digest" control={<Switch onChange={(_, on) => setToast(`Digest ${on ? 'on' : 'off'}`)} />} />
          <Slider data-testid="seats" defaultValue={0} max={10} onChangeCommitted={(_, seats) => setToast(`${seats} seats`)} />
          <Accordion>
            <AccordionSummary>Danger zone</AccordionSummary>
            <AccordionDetails><Button onClick={() => setToast('Team closed')}>Close team</Button></AccordionDetails>
          </Accordion>
        </>
      )}
      <Menu anchorEl={anchor} open={Boolean(anchor)} onClose={() => setAnchor(null)}>
        <MenuItem disabled>Transfer</MenuItem>
        <MenuItem onClick={archive}>Archive</MenuItem>
      </Menu>
      <Dialog open={inviting} onClose={() => setInviting(false)}>
        <form onSubmit={invite}>
          <DialogContent>
            <TextField name="mail" label="Mail" type="email" />
            <TextField name="role" label="Role" select defaultValue="viewer">
              <MenuItem value="viewer">Viewer</MenuItem>
              <MenuItem value="editor">Editor</MenuItem>
            </TextField>
          </DialogContent>
          <DialogActions><Button type="submit">Send</Button></DialogActions>
        </form>
      </Dialog>
      <Snackbar open={Boolean(toast)} message={toast} />
    </Stack>
  );
}

createRoot(document.querySelector('main')).render(<Team />);
