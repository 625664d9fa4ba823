// The compiler comes first: templates are compiled in the page.
import '@angular/compiler';
import { Component, inject } from '@angular/core';
import { FormsModule } from '@angular/forms';
import { MatButtonModule } from '@angular/material/button';
import { MatCheckboxModule } from '@angular/material/checkbox';
import { provideNativeDateAdapter } from '@angular/material/core';
import { MatDatepickerModule } from '@angular/material/datepicker';
import { MatDialog, MatDialogModule } from '@angular/material/dialog';
import { MatInputModule } from '@angular/material/input';
import { MatMenuModule } from '@angular/material/menu';
import '@angular/material/prebuilt-themes/azure-blue.css';
import { MatSelectModule } from '@angular/material/select';
import { MatSnackBar } from '@angular/material/snack-bar';
import { MatTabsModule } from '@angular/material/tabs';
import { bootstrapApplication } from '@angular/platform-browser';

class Leave {
  dialog = inject(MatDialog);
  snackBar = inject(MatSnackBar);
  march = new Date(2027, 2, 1);

  withdraw(question) {
    this.dialog.open(question).afterClosed().subscribe((sure) => this.snackBar.open(sure ? 'Withdrawn' : 'Kept'));
  }
}

Component({
  selector: 'main',
  imports: [
    FormsModule, MatButtonModule, MatCheckboxModule, MatDatepickerModule, MatDialogModule, MatInputModule, MatMenuModule,
    MatSelectModule, MatTabsModule,
  ],
  template: `
    <mat-tab-group>
      <mat-tab label="Request">
        <mat-form-field><mat-label>Reason</mat-label><input matInput [(ngModel)]="reason"></mat-form-field>
        <mat-form-field>
          <mat-select placeholder="Kind" [(ngModel)]="kind">
            <mat-option value="paid">Paid</mat-option><mat-option value="unpaid">Unpaid</mat-option>
          </mat-select>
        </mat-form-field>
        <mat-form-field>
          <input matInput placeholder="First day" [matDatepicker]="calendar">
          <mat-datepicker-toggle matIconSuffix [for]="calendar" /><mat-datepicker #calendar [startAt]="march" />
        </mat-form-field>
        <mat-checkbox [(ngModel)]="agreed">My team knows</mat-checkbox>
        <button matButton [disabled]="!agreed" (click)="snackBar.open(reason + ' is ' + kind)">Send</button>
      </mat-tab>
      <mat-tab label="History"><button matButton [matMenuTriggerFor]="menu">Last request</button></mat-tab>
    </mat-tab-group>
    <mat-menu #menu><button mat-menu-item (click)="withdraw(question)">Withdraw</button></mat-menu>
    <ng-template #question>
      <mat-dialog-actions><button matButton [mat-dialog-close]="true">Yes</button></mat-dialog-actions>
    </ng-template>`,
})(Leave);

await bootstrapApplication(Leave, { providers: [provideNativeDateAdapter()] });
