"""What the database starts with. Flows only read the atlases, and each flow that writes has rows of its own."""

from django.contrib.auth.models import Group, Permission, User

from .models import Author, Book, Chapter, Genre, Publisher

PASSWORD = "open-sesame-42"


def fill() -> None:
    User.objects.create_superuser("admin", password=PASSWORD)
    readers = Group.objects.create(name="Readers")
    readers.permissions.add(Permission.objects.get(codename="view_book"))
    for name in ["reader", "leaver", "changer"]:
        User.objects.create_user(name, password=PASSWORD, is_staff=True).groups.add(readers)

    for name in ["Crime", "History", "Poetry", "Science", "Travel"]:
        Genre.objects.create(name=name)
    north, south = (Publisher.objects.create(name=name) for name in ["North Press", "South Press"])
    mapmaker, staff, _ = (Author.objects.create(name=name) for name in ["Map Maker", "Staff Writer", "Zoë Ünal"])
    for number in range(1, 26):
        Book.objects.create(
            title=f"Atlas {number:02}",
            slug=f"atlas-{number}",
            author=mapmaker,
            publisher=south if number % 5 == 0 else north,
            status="published" if number % 2 else "draft",
            price=number * 7 % 26 + 1,
        )
    for word in ["Edit", "Delete", "Chapters", "Dates", "Genres", "Popup", "Sample", "Stock", "Bulk 1", "Bulk 2", "Bulk 3"]:
        book = Book.objects.create(title=f"Workbook {word}", slug=word.lower().replace(" ", "-"), author=staff)
        Chapter.objects.create(book=book, heading="Preface", pages=2)
