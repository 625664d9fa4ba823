import csv

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse

from .models import Author, Book, Chapter, Genre, Publisher

admin.site.register([Genre, Publisher])


@admin.register(Author)
class AuthorAdmin(admin.ModelAdmin):
    list_display = ["name", "born"]
    search_fields = ["name"]


class ChapterInline(admin.TabularInline):
    model = Chapter
    extra = 0


@admin.register(Book)
class BookAdmin(admin.ModelAdmin):
    list_display = ["title", "author", "status", "price", "in_stock"]
    list_editable = ["in_stock"]
    list_filter = ["status", "publisher"]
    list_per_page = 10
    search_fields = ["title", "author__name"]
    autocomplete_fields = ["author"]
    filter_horizontal = ["genres"]
    prepopulated_fields = {"slug": ["title"]}
    inlines = [ChapterInline]
    actions = ["publish", "export"]
    fieldsets = [
        (None, {"fields": ["title", "slug", "author", "publisher", "status", "price", "in_stock", "released", "genres"]}),
        ("Extras", {"fields": ["summary", "sample"], "classes": ["collapse"]}),
    ]

    @admin.action(description="Publish selected books", permissions=["change"])
    def publish(self, request: HttpRequest, books: QuerySet[Book]) -> None:
        self.message_user(request, f"{books.update(status='published')} books were published.")

    @admin.action(description="Export as CSV")
    def export(self, request: HttpRequest, books: QuerySet[Book]) -> HttpResponse:
        response = HttpResponse(content_type="text/csv", headers={"Content-Disposition": 'attachment; filename="books.csv"'})
        csv.writer(response).writerows(books.values_list("title", "price"))
        return response
